#include <ergon/formulas/custom/custom_joules.hpp>
#include <ergon/formulas/custom/order.hpp>
#include <ergon/formulas/custom/row_formula.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/support.hpp>

#include <numeric>

using namespace ergon;

namespace {

Declaration giving(const std::string& name, std::vector<std::string> consumes = {}) {
  return {.name = name, .consumes = std::move(consumes), .outputs = {{name}}};
}

std::vector<std::size_t> order_of(const std::vector<Declaration>& declarations) {
  const std::vector<std::string> fields{"joules"};
  std::vector<std::size_t> all(declarations.size());
  std::iota(all.begin(), all.end(), 0);
  check_declarations(declarations, fields);
  return order_formulas(declarations, all, fields);
}

void check_unordered(const std::vector<Declaration>& declarations, const char* message) {
  CHECK_THROWS_WITH_AS(order_of(declarations), doctest::Contains(message), UsageError);
}

Frame one_target(Section section, const char* name, const std::vector<Figure>& figures) {
  Frame frame;
  frame.tick.interval_ns = 2'000'000'000;
  frame.set_rows(make_rows({{Kind::app, "db"}}));
  std::ranges::copy(figures, frame.add(make_column({section, name})).begin());
  return frame;
}

} // namespace

TEST_CASE("custom formulas run after those that they consume, however they are declared") {
  test::check_property(
      [](const std::vector<std::pair<std::uint8_t, std::uint8_t>>& edges, std::uint8_t rotation) {
        constexpr std::size_t count = 8;
        std::vector<Declaration> all;
        all.reserve(count);
        for (std::size_t i = 0; i < count; ++i)
          all.push_back(giving("f" + std::to_string(i), {"joules"}));
        for (const auto& [a, b] : edges)
          if (a % count < b % count)
            all[a % count].consumes.push_back(all[b % count].name);
        std::rotate(all.begin(), all.begin() + rotation % 8, all.end());
        std::set<std::string> ready{"joules"};
        for (const auto next : order_of(all)) {
          for (const auto& input : all[next].consumes)
            RC_ASSERT(ready.contains(input));
          RC_ASSERT(ready.insert(all[next].name).second);
        }
        RC_ASSERT(ready.size() == count + 1);
      });
}

TEST_CASE("custom formulas with faulty declarations are refused with the cause") {
  check_unordered({giving("a", {"b"}), giving("b", {"c"}), giving("c", {"b"})},
                  "cycle: b needs c needs b");
  check_unordered({giving("a", {"a"})}, "a needs a");
  check_unordered({giving("speed"), giving("b", {"sped"})}, "'speed'");
  check_unordered({giving("a"), giving("a")}, "two formulas are called 'a'");
  check_unordered({giving("a"), {.name = "b", .outputs = {{"a"}}}}, "both give the value 'a'");
  check_unordered({giving("joules")}, "--formula NAME");
  check_unordered({giving("=cmd")}, "cannot name a formula");
  check_unordered({{.name = "a"}}, "declares no output");
}

TEST_CASE("custom formulas of a row inherit marks and unknowns, and hear of a wrong name") {
  auto frame = one_target(Section::counter, "cycles", {{}, {}, {}, {}, {8, Mark::scaled}});
  test::Heard heard;
  RowFormula{{.name = "f", .outputs = {{"hertz"}, {"typo"}}},
             [](const RowView& row, std::span<double> outputs) {
               outputs[0] = row["cycles"] / row["seconds"];
               outputs[1] = row["cylces"];
             }}
      .apply(frame, heard);
  CHECK(frame.at(first_target_row, Section::value, "hertz").value == 4);
  CHECK(frame.at(first_target_row, Section::value, "hertz").marks == Mark::scaled);
  CHECK_FALSE(frame.at(machine_row, Section::value, "hertz").known());
  CHECK_FALSE(frame.at(first_target_row, Section::value, "typo").known());
  CHECK(heard.said("reads 'cylces'"));
}

TEST_CASE("custom joules leave out idle power, add up to the machine's, and are never negative") {
  auto frame = one_target(Section::value, "mine", {{99}, {13}, {9}, {10}, {13}});
  test::Heard heard;
  CustomJoules{"mine"}.apply(frame, heard);
  std::vector<double> joules;
  for (const auto& figure : frame.find(Section::field, "joules")) {
    joules.push_back(figure.value);
    CHECK(figure.power_source() == "estimated");
  }
  CHECK(joules == std::vector<double>{13, 3, 0, 10, 3});
  CHECK(heard.times(Anomaly::predictions_clamped) == 1);
  CHECK(joules_output({.outputs = {{"a", "s"}, {"b", "J"}}}) == 1);
  CHECK_THROWS_AS(std::ignore = joules_output({.outputs = {{"a", "W"}}}), UsageError);
}
