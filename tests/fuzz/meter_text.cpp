// What external meters say. Where the input starts with a JSON pointer, the rest is an HTTP reply.
// Instruments: sensors/energy/{watts_text,meter_lines,power_feed}.cpp
#include <ergon/bus/text.hpp>
#include <ergon/sensors/energy/meter_lines.hpp>
#include <ergon/sensors/energy/samplers.hpp>
#include <ergon/sensors/energy/watts_text.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

const Fuzzer meter_text_fuzzer{[](std::string_view input) {
  const std::string pointer{input.starts_with('/') ? take_until(input, '\n') : ""};
  const auto text =
      pointer.empty() ? std::string{input} : json_text_at(std::string{input}, pointer);
  const auto watts = parse_watts(text).value_or(0);
  require(watts >= 0 && watts <= most_meter_watts, "watts are within their limits");
  PowerFeed feed{"meter"};
  MeterLines lines{feed};
  lines.add(text);
  lines.finish();
  std::ignore = feed.read(monotonic_seconds(), unheard());
}};

} // namespace ergon::fuzz
