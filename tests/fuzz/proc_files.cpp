// The files of /proc and /sys, which --procfs and --sysfs can make anyone's. The first line names
// the kind of file that gets the rest.
// Instruments: sensors/{tasks/proc*,tasks/cgroups,scan/cpu_times,system/topology,gpu/drm_*}.cpp
#include <ergon/bus/text.hpp>
#include <ergon/sensors/gpu/drm_clients.hpp>
#include <ergon/sensors/scan/cpu_times.hpp>
#include <ergon/sensors/system/machine.hpp>
#include <ergon/sensors/system/topology.hpp>
#include <ergon/sensors/tasks/cgroups.hpp>
#include <ergon/sensors/tasks/procfs.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

namespace {

void read_process_files(std::string_view text) {
  for (const auto* file : {"1/stat", "1/task/1/stat", "1/status", "1/io"})
    as_file(text, file);
  Procfs procfs{folder()};
  usage::Amounts amounts{};
  std::ignore = procfs.status(1);
  std::ignore = procfs.thread_status(1);
  std::ignore = procfs.process_of(1);
  std::ignore = procfs.read_io(1, amounts);
}

void read_identity_files(std::string_view text) {
  for (const auto* file : {"1/cmdline", "1/cgroup", "self/cgroup", "self/mountinfo"})
    as_file(text, file);
  const auto identity = Procfs{folder()}.identity(1, "fifteen_letters", {true, true});
  std::ignore = names_of(identity);
  std::ignore = command_line_of(identity);
  const CgroupHierarchies hierarchies{folder()};
  std::ignore = hierarchies.paths_of(identity);
  const auto pattern = hierarchies.pattern_for("/sys/fs/cgroup/a");
  for (const auto& place : identity.cgroups)
    std::ignore = pattern.matches(place);
}

void read_machine_files(std::string_view text) {
  as_file(text, "stat");
  as_file(text, "cpuinfo");
  std::ignore = CpuTimesFile{folder()}.read();
  std::ignore = parse_cpu_list(text);
  std::ignore = describe_machine({folder(), folder()}, {});
}

void read_gpu_files(std::string_view text) {
  std::error_code exists;
  create_directory(as_file(text, "1/fdinfo/3").parent_path() / "../fd");
  std::filesystem::create_symlink("/dev/dri/card0", folder() / "1/fd/3", exists);
  DrmClients clients{folder(), {"0000:03:00.0"}};
  for (const double seconds : {1, 2})
    std::ignore = clients.sample(seconds);
}

} // namespace

const Fuzzer proc_files_fuzzer{[](std::string_view input) {
  const auto kind = take_until(input, '\n');
  if (kind == "process")
    read_process_files(input);
  else if (kind == "identity")
    read_identity_files(input);
  else if (kind == "machine")
    read_machine_files(input);
  else if (kind == "gpu")
    read_gpu_files(input);
}};

} // namespace ergon::fuzz
