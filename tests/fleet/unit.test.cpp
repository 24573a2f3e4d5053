// The systemd unit. tests/guest/service runs it under systemd itself.

#include <ergon/bus/text.hpp>
#include <ergon/tests/fleet/fleet.hpp>
#include <ergon/tests/support/own_cgroups.hpp>
#include <ergon/tests/support/scripted_rapl.hpp>

#include <fmt/format.h>

using namespace ergon;
using namespace ergon::test;

namespace {

std::string unit_text() {
  return content_of(source_dir() / "conf/packaging/ergon.service");
}

/// In setpriv's spelling.
Words unit_capabilities() {
  const auto text = lower_case(unit_text());
  auto rest = std::string_view{text}.substr(text.find("\nambientcapabilities="));
  take_until(rest, '=');
  Words names;
  for (auto line = take_until(rest, '\n'); !line.empty();)
    names.push_back("+" + std::string{take_word(line).substr(4)});
  return names;
}

/// The sample configuration, run as the unit runs it, where RAPL is root's as it is on hardware.
struct AsTheUnit {
  AsTheUnit() { permissions(rapl.counter(), std::filesystem::perms{0600}); }

  [[nodiscard]] Words command(const Words& capabilities, const Words& more) const {
    const auto list = fmt::format("-all,{}", fmt::join(capabilities, ","));
    return Words{"setpriv",
                 "--reuid=65534",
                 "--regid=65534",
                 "--clear-groups",
                 "--no-new-privs",
                 "--inh-caps=" + list,
                 "--ambient-caps=" + list,
                 "--bounding-set=" + list} +
           ergon_with({"monitor", "--config", config, "--prometheus", "0", "-i", "20ms", "--sysfs",
                       rapl.path(), "--docker-socket", scratch.path() / "none"}) +
           more;
  }

  ScriptedRapl rapl;
  Scratch scratch;
  std::string config = scratch.write("ergon.conf", content_of(source_dir() / "conf/ergon.conf"));
};

} // namespace

TEST_CASE("systemd-analyze finds no fault in the unit") {
  if (!find_server("systemd-analyze"))
    return skip("systemd is not here");
  // It insists on finding the program, which is not installed.
  auto text = unit_text();
  constexpr std::string_view start = "ExecStart=ergon ";
  text.replace(text.find(start), start.size(), "ExecStart=" + ergon_program() + " ");
  const Scratch scratch;
  const auto verdict =
      run({"systemd-analyze", "verify", "--man=no", scratch.write("ergon.service", text)});
  CHECK_MESSAGE(!contains(verdict.out + verdict.err, "ergon.service"), verdict.err);
  CHECK(verdict.status == 0);
}

TEST_CASE("the unit's capabilities give root's figures, and a meter's command gets none") {
  if (!as_root_or_skip("handing out capabilities") || !permitted({"bpf"}))
    return;
  OwnCgroups cgroups{""};
  if (!cgroups)
    return skip("there is no cgroup v2 to write in");
  const auto folder = cgroups.folder("burner.service");
  const AsTheUnit unit;
  Started service{
      unit.command(unit_capabilities(),
                   {"--meter", "wall=command:grep -q 'CapPrm:.0*$' /proc/self/status && echo 50"})};
  const auto address = served_address(service);
  scrape_after_ticks(address);
  const auto workload = Started{
      {workload_program(), "spin", "200"}, User::current, [&] {
        move_to(folder, 0);
      }}.finish();
  const auto page = scrape_after_ticks(address);
  CHECK(value_in(page, {"ergon_info", "backend=\"bpf\""}) == 1);
  CHECK(value_in(page, {"ergon_target_cpu_seconds", "burner.service"}) ==
        near(workload.cpu_seconds(), 0.05));
  CHECK(value_in(page, {"ergon_machine_energy", "package", "measured"}) > 0);
  CHECK(eventually([&] { return contains(scrape(address), "device=\"wall\""); }));
  terminate(service);
}

TEST_CASE("without any one of the unit's capabilities, something is lost") {
  if (!as_root_or_skip("handing out capabilities") || !permitted({"bpf"}))
    return;
  const AsTheUnit unit;
  for (const auto& capability : unit_capabilities()) {
    auto fewer = unit_capabilities();
    std::erase(fewer, capability);
    const auto outcome = run(unit.command(fewer, {"-d", "50ms", "--format", "json"}));
    const auto machine = summary_of(outcome.out, "machine");
    CHECK_MESSAGE((machine["backend"] != "bpf" || machine["power_source"] == "estimated"),
                  capability);
  }
}
