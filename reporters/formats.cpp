#include <ergon/reporters/formats.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/reporters/text_reporter.hpp>

namespace ergon {

namespace {

struct Format {
  std::string_view name;
  std::unique_ptr<Reporter> (*make)(const FormatSettings&, std::shared_ptr<Output>);
};

constexpr std::array known_formats{
    Format{"table", make_table_reporter},
    Format{"csv", make_csv_reporter},
    Format{"json", make_json_reporter},
    Format{"hwpc", make_hwpc_reporter},
};

} // namespace

std::unique_ptr<Reporter> make_reporter(const FormatSettings& settings,
                                        std::shared_ptr<Output> output) {
  for (const auto& format : known_formats)
    if (format.name == settings.format)
      return format.make(settings, std::move(output));
  reject_name("format", settings.format, format_names());
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(known_formats.size());
  for (const auto& format : known_formats)
    names.emplace_back(format.name);
  return names;
}

} // namespace ergon
