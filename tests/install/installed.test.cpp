#include <ergon/tests/install/outside.hpp>

namespace ergon::test {

namespace {

/// A folder whose `prefix` holds Ergon, which was moved there after its installation.
const Scratch& installation() {
  static const Scratch folder;
  if (!exists(folder.path() / "prefix"))
    shell(folder.path(), R"(cmake --install "$3" --prefix "$PWD/first" && mv first prefix)");
  return folder;
}

std::string installed_shell(const std::string& script) {
  return shell(installation().path(), script);
}

std::filesystem::path installed_ergon() {
  return installation().path() / "prefix/bin/ergon";
}

constexpr std::string_view plugin_source = R"(
#include <ergon/formulas/custom/plugin.hpp>
ERGON_PLUGIN(extensions) {
  extensions.formulas.push_back(ergon::row_formula(
      {.name = "twice", .outputs = {{"twice"}}},
      [](const ergon::RowView& row) { return 2 * row["cpu_seconds"]; }));
})";

void check_plugin(const std::string& name) {
  const auto summary =
      check_main_job(installed_ergon(), {"--plugin", installation().path() / name});
  CHECK(summary["values"]["twice"] == doctest::Approx(2 * summary["cpu_seconds"].get<double>()));
}

} // namespace

TEST_CASE("the installed program runs with an installed model, whose rating --tdp overrides") {
  const auto model = installation().path() / "prefix/share/ergon/conf/tdp.json";
  const auto price_with = [&](const Words& options) {
    const auto summary = check_main_job(installed_ergon(), Words{"--model", model} + options);
    CHECK(summary["power_source"] == "estimated");
    return summary["joules"].get<double>() / summary["cpu_seconds"].get<double>();
  };
  const auto rating =
      Json::parse(content_of(model), nullptr, true, true)["tdp_watts"].get<double>();
  CHECK(price_with({"--tdp", "500"}) / price_with({}) == doctest::Approx(500 / rating));
}

TEST_CASE("nothing installed names the checkout or the build") {
  CHECK(installed_shell(R"sh(
    grep -rlP "(?<![\w}./-])(\Q$2/\E|\Q$3/\E|\Q$PWD/first\E)|-[IL](\Q$2\E|\Q$3\E)" prefix || [[ $? == 1 ]])sh") ==
        "");
}

TEST_CASE("the man page is well formed, and has every option of every command") {
  const auto page = installed_shell(
      "groff -man -ww -Tascii -P-cbou -rLL=300n prefix/share/man/man1/ergon.1 2>&1");
  CHECK_FALSE(contains(page, "warning:"));
  const auto options = installed_shell(R"(
    for command in $(prefix/bin/ergon --help | awk '/^Commands:/, !NF { if (/^ /) print $1 }'); do
      prefix/bin/ergon "$command" --help | grep -oP '^  (-. \[ )?\K--[a-z-]+'
    done)");
  CHECK(contains(options, "--interval"));
  std::istringstream lines{options};
  for (std::string option; lines >> option;)
    CHECK_MESSAGE(contains(page, option + ' ') + contains(page, option + '\n') > 0, option);
}

TEST_CASE("bash completes commands, options and their values") {
  const auto complete = [](std::string_view line) {
    return installed_shell(fmt::format(R"(
      source prefix/share/bash-completion/completions/ergon
      compopt() {{ :; }}
      COMP_WORDS=({})
      COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
      _ergon ergon "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
      printf '%s\n' "${{COMPREPLY[@]}}" | sort -u)",
                                       line));
  };
  CHECK(complete("ergon mon") == "monitor\n");
  CHECK(complete("ergon monitor --per-c") == "--per-core\n");
  CHECK(complete("ergon run --backend p") == "perf\nprocfs\n");
  CHECK(complete("ergon compare --format ''") == "csv\njson\nmarkdown\ntable\n");
  CHECK(complete("ergon run --by ''") == "app\nprocess\n");
  CHECK(complete("ergon run -- sha256s") == "sha256sum\n");
  CHECK(complete("ergon run -- make --per-c") == "\n");
}

TEST_CASE("zsh completes commands, options and their values at a terminal") {
  installation().write("typist.zsh", R"(
    zmodload zsh/zpty
    zpty shell TERM=vt100 zsh -f -i
    zpty -w shell 'fpath+=$PWD/prefix/share/zsh/site-functions; autoload compinit; compinit -uD'
    zpty -w shell 'ergon() { print -r -- "$*" > typed; exit }'
    zpty -w shell $'ergon mon\t--per-c\t--backend pr\t'
    zpty -r shell > /dev/null
    cat typed)");
  CHECK(installed_shell("timeout 60 zsh -f typist.zsh") == "monitor --per-core --backend procfs\n");
}

TEST_CASE("only the installed header for CAF actors needs CAF") {
  CHECK(installed_shell("cd prefix/include; grep -rl '^#include <caf/' ergon") ==
        "ergon/actors/plugins/caf_actors.hpp\n");
}

TEST_CASE("find_package builds the installed examples and a plugin, and they run") {
  installation().write("examples/twice/twice.cpp", plugin_source);
  installation().write("examples/twice/CMakeLists.txt", R"(
    find_package(Ergon 0.1 REQUIRED)
    add_library(twice MODULE twice.cpp)
    target_link_libraries(twice PRIVATE Ergon::plugin))");
  installed_shell(R"sh(
    cp -r prefix/share/ergon/examples .
    cmake -S examples -B built -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix"
    ninja -C built -j "$(nproc)" region scopes twice example_formula_actor)sh");
  CHECK(contains(installed_shell("built/region/region"), "generate: 20 calls"));
  check_exact_calls(installed_ergon(), installation().path() / "built/scopes/scopes");
  const auto actor = installation().path() / "built/formula_actor/libexample_formula_actor.so";
  CHECK_FALSE(check_main_job(installed_ergon(), {"--plugin", actor})["values"].empty());
  CHECK_FALSE(contains(installed_shell("readelf -d built/twice/libtwice.so"), "caf"));
  check_plugin("built/twice/libtwice.so");
}

TEST_CASE("pkg-config builds a program and a plugin, and they run") {
  installation().write("twice.cpp", plugin_source);
  CHECK(contains(installed_shell(R"sh(
    export PKG_CONFIG_PATH=$(dirname "$(find "$PWD/prefix" -name ergon.pc)")
    g++ -std=c++20 -shared -fPIC -Wl,-z,defs twice.cpp $(pkg-config --cflags --libs ergon-plugin) -o twice.so &
    g++ -std=c++20 prefix/share/ergon/examples/custom_ticks/*.cpp $(pkg-config --cflags --libs ergon)
    wait $!
    ./a.out)sh"),
                 "accumulate: "));
  check_plugin("twice.so");
}

TEST_CASE("Python finds the module under the prefix ~/.local, with no further setting") {
  if (std::string_view{ERGON_PYTHON_PROGRAM}.empty())
    return skip("the Python package, as ERGON_PYTHON is off");
  const Scratch home;
  CHECK(contains(shell(home.path(), R"(
    export HOME=$PWD
    unset PYTHONPATH PYTHONUSERBASE
    cmake --install "$3" --component python --prefix ~/.local >&2
    )" ERGON_PYTHON_PROGRAM " -c 'import ergon; print(ergon.__file__)'"),
                 (home.path() / ".local").string()));
}

TEST_CASE("the Debian packages name their dependencies, and work once unpacked") {
  const Scratch folder;
  shell(folder.path(), R"(
    cpack --config "$3/CPackConfig.cmake" -B . -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd
    for package in *.deb; do dpkg-deb -x "$package" root; done)");
  const auto program = shell(folder.path(), "dpkg-deb -f ergon_*.deb Depends");
  const auto library = shell(folder.path(), "dpkg-deb -f libergon-dev_*.deb Depends");
  for (const std::string name : {"libcaf", "libpfm4", "libbpf", "libfmt", "libsimdjson"}) {
    CHECK_MESSAGE(contains(program, name), program);
    CHECK_MESSAGE(contains(library, name + "-dev"), library);
  }
  CHECK_FALSE(contains(program, "-dev"));
  check_main_job(folder.path() / "root/usr/bin/ergon");
  check_exact_calls(folder.path() / "root/usr/bin/ergon", binary_dir() / "examples/scopes/scopes");
  CHECK(shell(folder.path(), R"(zsh -fc 'for f in root$^fpath/_ergon(N); print ${f:t}')") ==
        "_ergon\n");
  if (std::string_view{ERGON_PYTHON_PROGRAM}.empty())
    return skip("the Python package, as ERGON_PYTHON is off");
  CHECK(contains(shell(folder.path(),
                       "PYTHONPATH=$(dirname root/usr/lib/python*/*/ergon) " ERGON_PYTHON_PROGRAM
                       " root/usr/share/ergon/examples/python/experiment.py"),
                 "zlib: 3 calls"));
}

} // namespace ergon::test
