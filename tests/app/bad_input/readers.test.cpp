#include <ergon/sensors/containers/docker_reply.hpp>
#include <ergon/sensors/system/topology.hpp>
#include <ergon/sensors/tasks/procfs.hpp>
#include <ergon/tests/app/bad_input/bounded.hpp>

namespace ergon::test {

namespace {

/// Writes files that are no use to any reader, and returns their paths with a device and a program.
Words useless_files(const Scratch& folder) {
  constexpr std::size_t deep = 1'000'000;
  const auto huge = folder.write("huge", "{\"version\": \"");
  resize_file(huge, 1UL << 30);
  return {folder.write("empty", ""),
          folder.write("cut.json", R"({"version": 1, "timestamp": 1000, "sensor": "h", "gro)"),
          folder.write("cut.csv", "timestamp,sensor,target,cycles\n1000,h,\"a"),
          folder.write("lists", repeated("[", deep) + repeated("]", deep)),
          folder.write("objects", repeated("{\"a\":", deep) + "1" + repeated("}", deep)),
          folder.write("wide.csv", repeated("timestamp,sensor,target,", deep)),
          huge,
          "/dev/zero",
          workload_program()};
}

} // namespace

TEST_CASE("bad input: the readers of models, plugins and reports refuse useless files by name") {
  const Scratch folder;
  for (const auto& file : useless_files(folder)) {
    INFO(file);
    check_refusal(folder, {"replay", file}, file);
    check_refusal(folder, {"calibrate", file, "-o", "model.json"}, file);
    check_refusal(folder, {"run", "--model", file, "--", "true"}, "model file " + file);
    check_refusal(folder, {"run", "--plugin", file, "--", "true"}, file);
  }
}

TEST_CASE("bad input: useless files of the kernel are refused, and those of runtimes passed by") {
  const Scratch folder;
  for (const auto& file : useless_files(folder)) {
    INFO(file);
    const Scratch tree;
    for (const auto* name :
         {"stat", "cpuinfo", "1/stat", "self/mountinfo", "devices/system/cpu/online"}) {
      remove(tree.write(name, ""));
      std::filesystem::create_symlink(file, tree.path() / name);
    }
    check_refusal(tree, {"monitor", "--all", "-d", "1ms", "--procfs", ".", "--sysfs", "."},
                  "found no CPU");
    const auto config = tree.write("var/lib/docker/containers/id/config.v2.json", "");
    remove(config);
    std::filesystem::create_symlink(file, config);
    CHECK(containers_in_files(tree.path(), "id").empty());
  }
}

TEST_CASE("bad input: a list of CPUs that repeats itself stops growing") {
  CHECK(parse_cpu_list(repeated("0-65535,", 1000)).size() == 65536);
}

TEST_CASE("bad input: a process's status with a number out of its range is none") {
  const auto status = [](const std::string& parent, const std::string& start) {
    return parse_process_status("1 (a) S " + parent + repeated(" 0", 17) + " " + start);
  };
  CHECK(status("7", "9").value().start_ticks == 9);
  CHECK_FALSE(status("7", "-1").has_value());
  CHECK_FALSE(status("99999999999", "9").has_value());
}

TEST_CASE("bad input: the Docker API's answer is read in linear time, or refused") {
  const auto names = R"([{"Names":[)" + repeated(R"("/web/db",)", 1'000'000) + R"("/db"]}])";
  CHECK(containers_in_reply(names, "").at(0).name == "db");
  for (const auto& reply : {std::string{}, names.substr(0, 20), std::string{"{}"},
                            repeated("[", 100'000) + repeated("]", 100'000)})
    CHECK_THROWS_WITH(std::ignore = containers_in_reply(reply, ""),
                      doctest::Contains("no JSON list"));
}

} // namespace ergon::test
