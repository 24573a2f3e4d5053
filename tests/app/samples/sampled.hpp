#pragma once

#include <ergon/tests/app/live/live.hpp>

namespace ergon::test {

/// What a recording says of its samples.
class Sampled {
public:
  Sampled(const std::filesystem::path& file, const Outcome& recorder, int status = 0);

  /// Counts the samples whose stack, outermost first and joined by ';', matches a GLOB pattern.
  [[nodiscard]] double count(const std::string& pattern) const;

  /// Returns the one number that a query gives.
  [[nodiscard]] double number(const std::string& query) const;

  [[nodiscard]] double stat(const std::string& name) const;
  [[nodiscard]] const std::string& said() const { return said_; }

  /// Each stack with its count, for the message of a failure.
  [[nodiscard]] const std::string& stacks() const { return stacks_; }

private:
  std::filesystem::path file_;
  std::string said_;
  std::string stacks_;
};

/// A folder that any user may write, with the programs and libraries of tests/sampled.
class Bench {
public:
  Bench();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() / name; }

  /// Returns the command line of `ergon record --samples`, which runs in this folder.
  [[nodiscard]] Words recorder(const Words& arguments, const Words& environment = {}) const;

  [[nodiscard]] Sampled record(const Words& arguments, User user = User::current,
                               const Words& environment = {}) const;

  /// Samples running targets while `work` runs, with ticks every 20 ms unless the arguments say.
  [[nodiscard]] Sampled watch(const Words& arguments, User user,
                              const std::function<void(const Started& ergon)>& work) const;

private:
  Scratch folder_;
};

/// Whether perf events are open to a user. If not, reports that the test is skipped.
[[nodiscard]] bool may_sample(User user = User::current);

/// Runs a test as ourselves and as an ordinary user.
void as_each_user(const std::function<void(User)>& test);

/// Lets the program go on from one `wait` step to the one that says "done".
void let_go_on(const Started& program);

} // namespace ergon::test
