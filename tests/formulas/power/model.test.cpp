#include <ergon/formulas/power/model.hpp>

#include <ergon/bus/error.hpp>

#include "rig.hpp"

namespace ergon::test {

TEST_CASE("a file of version 1 keeps its meaning") {
  const Model expected{
      .formula = "linear",
      .description = "Every key of version 1. Later releases must read this file as it is.",
      .range = {1, 200},
      .tdp_watts = 3,
      .tdp_factor = 0.4,
      .hardware_threads = 5,
      .volts_by_mhz = {{600, 0.7}},
      .joules_per_event = {{"cpu/event=0x3c/", 8e-9}},
      .cycles = CyclesModel{"a", "b", 9, {{10, {11, 12, -13}}}},
      .learned = {{"wall", {{14, 16, 17, 18, 19, 20, 21, 22, 23, 24}, all_signals, 15}}},
      .disk = DiskModel{25, {{26, {27, 28}}}, {{29, {30, 31}}}}};
  CHECK(parse_model(content_of(source_dir() / "tests/formulas/power/version-1.json"), "v1") ==
        expected);
  CHECK(parse_model(to_text(expected), "written") == expected);
}

TEST_CASE("every sample model survives being written and read") {
  for (const auto* name : {"tdp", "dvfs", "linear", "cycles", "share", "disk", "learned"})
    CHECK(parse_model(to_text(sample_model(name)), name) == sample_model(name));
}

TEST_CASE("a model saved on Windows, with comments, reads as the clean one") {
  CHECK(parse_model("\xef\xbb\xbf// mine\r\n{\"version\": 1.0,\r\n\r\n\"formula\": \"TDP\", "
                    "/* rated */ \"tdp_watts\": 6.5E1}\r\n",
                    "m") == sample_model("tdp"));
}

TEST_CASE("a bad model is refused with its file, its key and what that should hold") {
  const auto refuses = [](const std::string& text, const char* cause) {
    CHECK_THROWS_WITH_AS(std::ignore = parse_model(text, "m.json"), doctest::Contains(cause),
                         UsageError);
  };
  const auto refuses_key = [&](const std::string& keys, const char* cause) {
    refuses(R"({"version": 1, )" + keys + "}", cause);
  };
  refuses("", "model file m.json: it must be JSON");
  refuses("{\n\"version\": 1,\n\"tdp_factor\": 0,7\n}", "line 3");
  refuses("[1]", "the model must be an object");
  refuses(R"({"formula": "tdp"})", R"(lacks the key "version")");
  refuses(R"({"version": 2, "new": 1})", "version must be 1 for this release of Ergon, not 2");
  refuses(std::string(1000, '['), "nested");
  refuses(std::string(2 << 20, ' '), "1 MiB");
  refuses_key(R"("tdp_wats": 5)", "did you mean 'tdp_watts'");
  refuses_key(R"("formula": "dfvs")", "did you mean 'dvfs'");
  refuses_key(R"("tdp_watts": "65 W")", "tdp_watts must be a number");
  refuses_key(R"("tdp_watts": -65)", "not -65");
  refuses_key(R"("tdp_watts": 1e999)", "overflow");
  refuses_key(R"("tdp_watts": 1, "tdp_watts": 2)", "given twice");
  refuses_key(R"("idle_watts": 9, "max_watts": 8)", "max_watts must be at least idle_watts");
  refuses_key(R"("frequencies": [{"mhz": 2.4, "volts": 1}])", "frequencies[0].mhz must be");
  refuses_key(R"("frequencies": [{"mhz": 800, "volts": 1}, {"mhz": 800, "volts": 2}])",
              "frequencies[1].mhz must be different");
  refuses_key(R"("cycles": {"polynomials": [{"multiplier": 1, "coefficients": [1]}]})", "2 to 8");
  refuses_key(R"("learned": {"package": {"idle_watts": 1, "max_watts": 2,
                 "joules_per_event": {"instructions": 1}}})",
              "cpu_seconds or cycles");
}

} // namespace ergon::test
