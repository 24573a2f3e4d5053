#include <ergon/sensors/energy/samplers.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/http.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/energy/meter_lines.hpp>

#include <fmt/format.h>
#include <simdjson.h>

namespace ergon {

std::string json_text_at(const std::string& json, const std::string& pointer) {
  simdjson::dom::parser parser;
  simdjson::dom::element value;
  if (const auto error = parser.parse(json).get(value))
    throw Error{fmt::format("the reply is not JSON: {}", simdjson::error_message(error))};
  if (value.at_pointer(pointer).get(value) != simdjson::SUCCESS)
    throw Error{fmt::format("the reply has nothing at #{}", printable(pointer))};
  if (value.is_object() || value.is_array())
    throw Error{fmt::format("the reply has more than one value at #{}", printable(pointer))};
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? std::string{text} : simdjson::minify(value);
}

Sampler http_sampler(const std::string& address) {
  std::string_view fragment = address;
  const std::string url{take_until(fragment, '#')};
  if (!fragment.empty() && !fragment.starts_with('/'))
    throw UsageError{
        fmt::format("a meter's JSON pointer starts with a slash: write #/{}", printable(fragment))};
  return {[url, pointer = std::string{fragment}](PowerFeed& feed, const StopSignal& stop) {
    const auto reply = http_get(
        {.url = url, .timeout = std::chrono::seconds{5}, .cancel_descriptor = stop.descriptor()});
    MeterLines lines{feed};
    lines.add(pointer.empty() ? reply : json_text_at(reply, pointer));
    lines.finish();
  }};
}

} // namespace ergon
