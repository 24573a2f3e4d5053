#include <ergon/tests/app/live/live.hpp>

#include <chrono>
#include <csignal>
#include <unistd.h>

namespace ergon::test {

bool permitted(const Way& way) {
  static std::map<std::pair<std::string, User>, bool> known;
  const auto [entry, added] = known.try_emplace({way.backend, way.user});
  if (added) {
    const auto outcome = run(ergon_with({"run", "--backend", way.backend, "true"}), way.user);
    entry->second = outcome.status == 0;
    // Only a want of privilege or of BTF excuses a back end. Any other failure is ours.
    INFO(outcome.err);
    CHECK((entry->second || contains(outcome.err, "not permitted") ||
           !std::filesystem::exists("/sys/kernel/btf/vmlinux")));
  }
  if (!entry->second)
    skip("the " + way.backend + " back end is not permitted");
  return entry->second;
}

void on_each_backend(const std::function<void(const Way&)>& test) {
  const std::vector<Way> ways{
      {"bpf"}, {"perf"}, {"perf", User::ordinary}, {"procfs", User::ordinary}};
  for (const auto& way : ways) {
    INFO("on ", way.backend,
         std::string{way.user == User::ordinary ? ", as an ordinary user" : ""});
    if (permitted(way))
      test(way);
  }
}

Program::Program(std::string name) : name_{std::move(name)} {
  if (name_.empty())
    name_ = "w" + folder_.path().string().substr(folder_.path().string().size() - 6);
  std::filesystem::copy_file(workload_program(), path());
}

Watching::Watching(const Way& way, const Words& arguments, const std::function<void()>& prepare)
    : started_{
          ergon_with(Words{"monitor", "--backend", way.backend, "--format", "json", "-i", "20ms"} +
                     arguments),
          way.user, prepare} {
  started_.await_out("\"tick\"");
}

void Watching::await_tick() const {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  REQUIRE(eventually([&] {
    const auto text = started_.out();
    const auto stamp = text.rfind("\"time_ns\":");
    return stamp != std::string::npos &&
           std::chrono::nanoseconds{std::stoll("0" + text.substr(stamp + 10))} > now;
  }));
}

Outcome Watching::stop() {
  started_.signal(SIGINT);
  auto outcome = started_.finish();
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK_FALSE(contains(outcome.out, "\":-"));
  return outcome;
}

double cpu_in(const Outcome& monitor, std::string_view target) {
  return summary_of(monitor.out, target)["cpu_seconds"];
}

doctest::Approx near(double truth, double share) {
  return doctest::Approx{truth}.epsilon(share).scale(0);
}

doctest::Approx near_seconds(double truth, double share) {
  const char* margin_ms = std::getenv("ERGON_TEST_MARGIN_MS");
  const double above = margin_ms == nullptr ? 0 : std::stod(margin_ms) / 1e3;
  const double below = std::min(above, truth / 4);
  return near(truth + (above - below) / 2, share).scale((above + below) / 2 / share);
}

} // namespace ergon::test
