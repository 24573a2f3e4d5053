#include <ergon/app/top/help_page.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/reporters/table.hpp>

#include <array>

namespace ergon::app {

namespace {

using Explained = std::pair<std::string_view, std::string_view>;

constexpr std::array key_help{
    Explained{"Up Down", "move; also j k, PgUp PgDn, Home End"},
    Explained{"Enter", "open a row to see its threads; Esc goes back"},
    Explained{"Tab 1-5", "applications, containers, processes, workloads or cgroups"},
    Explained{"< >", "sort by the column to the left or right; r reverses the order"},
    Explained{"w e c n", "sort by watts, energy, CPU or name"},
    Explained{"/", "filter by name or id; Enter keeps the filter and Esc clears it"},
    Explained{"Space", "pause the screen; measuring goes on"},
    Explained{"z", "start the totals from zero"},
    Explained{"q", "quit"}};

constexpr std::array column_help{
    Explained{"WATTS", "CPU package power in the last interval, without idle power"},
    Explained{"JOULES", "its total since this view was first shown"},
    Explained{"CPU%", "100 is one CPU kept busy"},
    Explained{"SWITCH/s", "context switches each second"},
    Explained{"FAULTS/s", "page faults each second"},
    Explained{"HISTORY", "watts, newest on the right, each row scaled to its own peak"},
    Explained{"STATE", "running includes ready to run; blocked is mostly waiting for a disk"},
    Explained{"QUEUED%", "time ready to run but without a CPU"},
    Explained{"WAITS IN", "the kernel's function, where you may see it"},
    Explained{"-", "unknown"}};

void add_wrapped(std::string_view term, std::string_view text, std::size_t width,
                 top::Screen& page) {
  constexpr std::size_t term_width = 10;
  const auto start = [&](std::string_view lead) {
    page.emplace_back(width).add("  ").add(lead, top::Style::label, term_width);
  };
  start(term);
  for (bool first = true; !trim(text).empty(); first = false) {
    const auto word = take_word(text);
    if (!first && word.size() >= page.back().room())
      start("");
    page.back().add(word).add(" ");
  }
}

} // namespace

top::Screen help_page(std::span<const std::string> notices, std::size_t width) {
  top::Screen page;
  const auto heading = [&](std::string_view title) {
    if (!page.empty())
      page.emplace_back(width);
    page.emplace_back(width).add(" ").add(title, top::Style::strong);
  };
  heading("Keys");
  for (const auto& [keys, meaning] : key_help)
    add_wrapped(keys, meaning, width, page);
  if (!notices.empty())
    heading("Notes on this machine");
  for (const auto& notice : notices)
    add_wrapped("note", notice, width, page);
  heading("Columns");
  for (const auto& [title, meaning] : column_help)
    add_wrapped(title, meaning, width, page);
  const auto legend = legend_of(Mark::estimated | Mark::scaled | Mark::user_only | Mark::partial);
  for (std::string_view rest = legend; !rest.empty();) {
    auto line = take_until(rest, '\n');
    const auto sign = take_word(line);
    add_wrapped(sign, line, width, page);
  }
  return page;
}

} // namespace ergon::app
