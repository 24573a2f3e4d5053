#include <ergon/app/top/top_view.hpp>

#include <ergon/app/top/help_page.hpp>
#include <ergon/app/top/thread_sheet.hpp>
#include <ergon/reporters/readable.hpp>
#include <ergon/reporters/top/board_sheet.hpp>
#include <ergon/reporters/top/machine_lines.hpp>

#include <algorithm>
#include <climits>
#include <cwctype>
#include <fmt/format.h>

namespace ergon::app {

namespace {

using top::Style;

struct Tab {
  Split by;
  std::string_view title;
  std::string_view when_empty;
};

constexpr std::array tabs{
    Tab{Split::app, "Apps", "No application is in sight."},
    Tab{Split::container, "Containers", "No container is running."},
    Tab{Split::process, "Processes", "No process is in sight."},
    Tab{Split::workload, "Workloads", "No container or systemd unit is running."},
    Tab{Split::cgroup, "Cgroups", "No cgroup is in sight."}};

std::size_t tab_of(Split by) {
  return static_cast<std::size_t>(std::ranges::find(tabs, by, &Tab::by) - tabs.begin());
}

const top::Board::Entry* entry_of(const top::Board& board, const std::string& key) {
  const auto found = std::ranges::find(board.entries(), key, &top::Board::Entry::key);
  return found == board.entries().end() ? nullptr : &*found;
}

Figure watts_per_cpu(const top::Board& board, const std::string& key) {
  const auto* entry = entry_of(board, key);
  if (entry == nullptr || !entry->position)
    return {};
  return {board.frame().at(*entry->position, Section::field, columns::joules).value /
          board.frame().at(*entry->position, Section::field, columns::cpu_seconds).value};
}

} // namespace

bool TopView::press(Key key) {
  if (help_)
    press_in_help(key);
  else if (typing_)
    press_in_filter(key);
  else if (key.letter == 'q' || key.letter == 'Q')
    return false;
  else if (key.name == Key::Name::letter)
    press_letter(key.letter);
  else
    press_named(key.name);
  return true;
}

void TopView::press_in_help(Key key) {
  constexpr std::size_t page = 10;
  switch (key.name) {
  case Key::Name::down: ++*help_; break;
  case Key::Name::page_down: *help_ += page; break;
  case Key::Name::up: *help_ -= std::min<std::size_t>(*help_, 1); break;
  case Key::Name::page_up: *help_ -= std::min(*help_, page); break;
  default: help_.reset();
  }
}

void TopView::press_in_filter(Key key) {
  constexpr std::size_t longest_filter = 256;
  auto& text = listing().filter;
  const auto before = text.size();
  if (key.name == Key::Name::backspace) {
    while (!text.empty() && (text.back() & 0xc0) == 0x80)
      text.pop_back();
    text.resize(std::max<std::size_t>(text.size(), 1) - 1);
  } else if (key.name == Key::Name::escape) {
    text.clear();
  } else if (key.name != Key::Name::letter && key.name != Key::Name::enter) {
    press_named(key.name);
    return;
  } else if (std::iswprint(static_cast<wint_t>(key.letter)) != 0 && before < longest_filter) {
    std::array<char, MB_LEN_MAX + 1> bytes{};
    std::mbstate_t state{};
    std::wcrtomb(bytes.data(), key.letter, &state);
    text += bytes.data();
  }
  typing_ = key.name != Key::Name::enter && key.name != Key::Name::escape;
  if (text.size() != before)
    listing().go_to_top();
}

void TopView::press_named(Key::Name name) {
  using enum Key::Name;
  switch (name) {
  case up: return listing().move(-1);
  case down: return listing().move(1);
  case page_up: return listing().move_pages(-1);
  case page_down: return listing().move_pages(1);
  case home: return listing().go_to_top();
  case end: return listing().move(INT_MAX);
  case left: return listing().sort_by_neighbour(-1);
  case right: return listing().sort_by_neighbour(1);
  case tab: return turn_by(1);
  case back_tab: return turn_by(tabs.size() - 1);
  case enter: return open();
  case escape:
  case backspace: return go_back();
  default: return;
  }
}

void TopView::press_letter(wchar_t letter) {
  switch (letter) {
  case 'k': return listing().move(-1);
  case 'j': return listing().move(1);
  case '<': return listing().sort_by_neighbour(-1);
  case '>': return listing().sort_by_neighbour(1);
  case 'r': return listing().reverse();
  case 'w': return listing().sort_by(top::titles::watts);
  case 'e': return listing().sort_by(opened_ ? top::titles::watts : top::titles::joules);
  case 'c': return listing().sort_by(top::titles::cpu);
  case 'n': return listing().sort_by(top::titles::name);
  case '/': typing_ = true; return;
  case '?':
  case 'h': help_ = 0; return;
  case 'z': paused_.reset(); return feeds_.reset_totals();
  case 'p':
  case ' ':
    if (paused_)
      return paused_.reset();
    return feeds_.with_board([this](const top::Board& board) { paused_ = board; });
  default:
    if (const auto number = static_cast<std::size_t>(letter - '1'); number < tabs.size())
      turn_to(tabs.at(number).by);
  }
}

void TopView::turn_by(std::size_t step) {
  turn_to(tabs.at((tab_of(feeds_.split()) + step) % tabs.size()).by);
}

void TopView::turn_to(Split by) {
  feeds_.turn_to(by);
  opened_.reset();
  paused_.reset();
  rows_.go_to_top();
  with_board([this](const top::Board& board) { wants_reading_ = board.entries().empty(); });
}

void TopView::open() {
  if (opened_)
    return;
  std::optional<Row> row;
  with_board([&](const top::Board& board) {
    if (const auto* entry = entry_of(board, rows_.chosen()))
      row = entry->row;
  });
  if (!row)
    return;
  const auto& settings = feeds_.meter_settings();
  opened_ = Opened{
      rows_.chosen(),
      top::name_of(*row) + (row->kind == Kind::pid ? " (pid " + row->name + ')' : ""),
      std::make_unique<ThreadSurvey>(settings.roots, settings.containers, feeds_.split(), *row),
      top::Listing{top::titles::cpu}};
  opened_->survey->look(feeds_.monitor().diagnostics());
  rows_.move(0);
  paused_.reset();
  wants_reading_ = true;
}

void TopView::go_back() {
  if (listing().filter.empty())
    opened_.reset();
  else
    listing().filter.clear();
}

void TopView::tick() {
  wants_reading_ = false;
  if (opened_ && !paused_)
    opened_->survey->look(feeds_.monitor().diagnostics());
}

void TopView::with_board(const std::function<void(const top::Board&)>& read) {
  if (paused_)
    read(*paused_);
  else
    feeds_.with_board(read);
}

top::Screen TopView::paint(top::Size size) {
  top::Screen screen;
  screen.reserve(size.height);
  const top::Size body{size.width, std::max<std::size_t>(size.height, 2) - 1};
  if (help_)
    paint_help(body, screen);
  else
    with_board([&](const top::Board& board) { paint_table(board, body, screen); });
  screen.resize(body.height, top::Line{size.width});
  screen.push_back(keys_line(size.width));
  return screen;
}

void TopView::paint_help(top::Size size, top::Screen& screen) {
  const auto notices = feeds_.notices();
  notices_seen_ = notices.size();
  screen = help_page(notices, size.width);
  help_ = std::min(*help_, screen.size() - std::min(screen.size(), size.height));
  screen.erase(screen.begin(), screen.begin() + static_cast<std::ptrdiff_t>(*help_));
}

void TopView::paint_table(const top::Board& board, top::Size size, top::Screen& screen) {
  constexpr std::size_t least_height_for_machine = 10;
  const auto& machine = feeds_.machine();
  if (size.height >= least_height_for_machine) {
    top::paint_machine(board, machine, feeds_.monitor().about(), size.width, screen);
    screen.emplace_back(size.width);
  }
  screen.push_back(tabs_line(board, size.width));
  const double tenth_of_a_cpu =
      machine.budget.max_watts / static_cast<double>(machine.topology.cpus.size()) / 10;
  const auto sheet =
      opened_ ? thread_sheet(opened_->survey->threads(), watts_per_cpu(board, opened_->key))
              : top::sheet_of(board, feeds_.split(), tenth_of_a_cpu);
  listing().paint(sheet, {size.width, size.height - screen.size()}, screen);
  if (listing().listed() > 0)
    return;
  auto why = opened_ ? "It has no thread now." : tabs.at(tab_of(feeds_.split())).when_empty;
  if (sheet.rows > 0)
    why = "Nothing matches the filter. Esc clears it.";
  screen.emplace_back(size.width)
      .add(" ")
      .add(board.entries().empty() ? "Measuring..." : why, Style::faint);
}

top::Line TopView::tabs_line(const top::Board& board, std::size_t width) const {
  top::Line line{width};
  if (paused_)
    line.add(" PAUSED ", Style::alarm);
  if (opened_) {
    line.add(fmt::format(" {} > ", tabs.at(tab_of(feeds_.split())).title), Style::label)
        .add(opened_->title, Style::strong)
        .add("  " + thread_census(opened_->survey->threads()));
  } else {
    for (const auto& tab : tabs)
      line.add(fmt::format(" {} {} ", tab_of(tab.by) + 1, tab.title),
               tab.by == feeds_.split() ? Style::heading : Style::label);
  }
  if (const auto time = time_of_day(board.frame().tick.time_ns, false) + ' ';
      !board.entries().empty() && time.size() < line.room())
    line.add(time, Style::faint, line.room(), top::Align::right);
  return line;
}

top::Line TopView::keys_line(std::size_t width) {
  top::Line line{width};
  const auto offer = [&line](std::string_view key, std::string_view meaning) {
    if (key.size() + meaning.size() + 3 <= line.room())
      line.add(fmt::format(" {} ", key), Style::strong).add(meaning, Style::label).add(" ");
  };
  if (help_) {
    offer("Esc", "Back");
    offer("Up Down", "Scroll");
    return line;
  }
  if (typing_ || !listing().filter.empty()) {
    line.add(" Filter: " + listing().filter + (typing_ ? "_ " : " "), Style::chosen);
    offer("Esc", "Clear");
  } else if (opened_) {
    offer("Esc", "Back");
  }
  if (typing_) {
    offer("Enter", "Keep");
    return line;
  }
  offer("q", "Quit");
  offer("?", feeds_.notices().size() > notices_seen_ ? "Help, notes" : "Help");
  if (!opened_)
    offer("Enter", "Threads");
  offer("Tab", "View");
  offer("/", "Filter");
  offer("< >", "Sort");
  offer("Space", paused_ ? "Resume" : "Pause");
  return line;
}

} // namespace ergon::app
