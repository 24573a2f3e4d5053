#include <ergon/app/calls/live_options.hpp>

#include <ergon/app/calls/whole_option.hpp>

namespace ergon::app {

void describe_live_function_options(Options& options) {
  options.add("Samples", {{"top", "N", "list this many functions at each tick (10; 0 for all)"}});
}

std::optional<std::size_t> functions_to_show(const Arguments& arguments, std::string_view format) {
  constexpr std::size_t usual_top = 10;
  const auto top = whole_option<std::size_t>(arguments, "top");
  if (top && !arguments.has("samples"))
    throw UsageError{"--top needs --samples"};
  if (!arguments.has("samples"))
    return std::nullopt;
  if (format == "hwpc")
    throw UsageError{"hwpc reports have no place for functions; leave out --samples, or choose "
                     "table, csv or json"};
  return top.value_or(usual_top);
}

} // namespace ergon::app
