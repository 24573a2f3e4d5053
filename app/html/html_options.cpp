#include <ergon/app/html/html_options.hpp>

#include <ergon/app/command.hpp>
#include <ergon/app/recording_options.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/page/page.hpp>
#include <ergon/reporters/readable.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::app {

namespace {

/// Neither file need exist.
bool same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  std::error_code error;
  return weakly_canonical(absolute(one, error), error) ==
             weakly_canonical(absolute(other, error), error) &&
         !error;
}

bool asks_for_text(const Arguments& arguments) {
  constexpr std::array<std::string_view, 5> of_page{"", "html", "force", "from", "to"};
  return std::ranges::any_of(arguments.in_order(), [&](const auto& given) {
    return std::ranges::count(of_page, given.first) == 0;
  });
}

void refuse_shared_output(const Arguments& arguments) {
  if (same_file(*arguments.text("html"), arguments.text("output").value_or("-")))
    throw UsageError{"the page and the text would go to the same place; give -o a file of its own"};
}

} // namespace

std::optional<WholeFile> html_file(const Arguments& arguments) {
  if (!arguments.has("html"))
    return std::nullopt;
  refuse_shared_output(arguments);
  return WholeFile{arguments, STDOUT_FILENO, "html"};
}

Remaining write_html_report(const Arguments& arguments) {
  const auto path = arguments.text("html");
  if (!path)
    return Remaining::text_report;
  const std::filesystem::path input = arguments.operands().at(0);
  if (same_file(input, *path))
    throw UsageError{"the page would replace the input " + printable(input.native())};
  const bool text_too = asks_for_text(arguments);
  if (text_too)
    refuse_shared_output(arguments);
  WholeFile file{arguments, STDOUT_FILENO, "html"};
  const recording::Reader reader{input};
  if (!text_too)
    warn_if_unfinished(reader);
  const recording::CallStore store{reader};
  const auto html = page::of_recording(store, chosen_range(arguments, page::extent_of(store)),
                                       input.filename().native());
  file.write(html);
  if (*path != "-")
    say(fmt::format("wrote {} ({})", printable(*path),
                    readable_amount(static_cast<double>(html.size()), "B")));
  return text_too ? Remaining::text_report : Remaining::nothing;
}

} // namespace ergon::app
