#pragma once

#include <ergon/tests/support/results.hpp>

namespace ergon::test {

/// A back end, and who runs it and the workload.
struct Way {
  std::string backend;
  User user = User::current;
};

/// Runs a test on each back end that this machine permits, and on perf and procfs as an ordinary
/// user too. Those that it does not permit are reported as skipped.
void on_each_backend(const std::function<void(const Way&)>& test);

[[nodiscard]] bool permitted(const Way& way);

/// A copy of the workload under a name of our choice, or one that no other process has.
class Program {
public:
  explicit Program(std::string name = {});

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string path() const { return folder_.path() / name_; }
  [[nodiscard]] Words operator()(const Words& steps) const { return Words{path()} + steps; }

private:
  Scratch folder_;
  std::string name_;
};

/// `ergon monitor` writing JSON, by default every 20 ms. It has ticked once when this is made.
class Watching {
public:
  Watching(const Way& way, const Words& arguments, const std::function<void()>& prepare = {});

  /// Waits until a reading has been taken that started after this call.
  void await_tick() const;

  /// Interrupts it, checks that it ends well and that no figure was negative, and returns its
  /// output.
  Outcome stop();

  [[nodiscard]] const Started& process() const { return started_; }

private:
  Started started_;
};

[[nodiscard]] double cpu_in(const Outcome& monitor, std::string_view target);

/// Compares within a share of the truth, and with no absolute margin.
[[nodiscard]] doctest::Approx near(double truth, double share);

/// The same for CPU time, with a margin of ERGON_TEST_MARGIN_MS, of which at most a quarter of the
/// truth lies below it. That is for emulation and sanitizers, where starting a process takes a
/// sizeable part of what the tests spend.
[[nodiscard]] doctest::Approx near_seconds(double truth, double share);

} // namespace ergon::test
