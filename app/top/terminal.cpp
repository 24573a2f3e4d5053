#include <ergon/app/top/terminal.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <array>
#include <clocale>
#include <csignal>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace ergon::app {

namespace {

constexpr auto without_terminal = "; `ergon monitor --by app` prints the same figures as text";

/// What a signal handler needs to give the terminal back, since it may not call ncurses.
struct Rescue {
  termios modes{};
  std::array<char, 256> codes{};
  std::size_t size = 0;
  volatile std::sig_atomic_t needed = 0;
} rescue;

void rescue_and_end(int number) {
  if (rescue.needed != 0 && Terminal::ours()) {
    std::ignore = ::write(STDOUT_FILENO, rescue.codes.data(), rescue.size);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
  }
  ::raise(number);
}

void prepare_rescue() {
  std::string codes = "\r\n";
  for (const auto* name : {"sgr0", "cnorm", "rmkx", "rmcup"})
    if (const auto* code = ::tigetstr(name))
      codes += std::string_view{code}.substr(0, std::string_view{code}.find("$<"));
  rescue.size = codes.copy(rescue.codes.data(), rescue.codes.size());

  struct sigaction action{};
  action.sa_handler = rescue_and_end;
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (int number = 1; number <= SIGRTMAX; ++number) {
    const bool ends = number != SIGCHLD && number != SIGCONT && number != SIGURG &&
                      number != SIGWINCH && (number < SIGSTOP || number > SIGTTOU);
    struct sigaction before{};
    if (ends && ::sigaction(number, nullptr, &before) == 0 && before.sa_handler == SIG_DFL)
      ::sigaction(number, &action, nullptr);
  }
}

struct Look {
  short ink;
  short paper;
  attr_t coloured;
  attr_t monochrome;
};

/// By Style. -1 is the terminal's own colour, so light and dark themes both work.
constexpr std::array looks{Look{-1, -1, A_NORMAL, A_NORMAL},
                           Look{-1, -1, A_DIM, A_DIM},
                           Look{-1, -1, A_BOLD, A_BOLD},
                           Look{COLOR_CYAN, -1, A_NORMAL, A_NORMAL},
                           Look{COLOR_GREEN, -1, A_NORMAL, A_NORMAL},
                           Look{COLOR_YELLOW, -1, A_NORMAL, A_BOLD},
                           Look{COLOR_RED, -1, A_BOLD, A_BOLD},
                           Look{COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_UNDERLINE},
                           Look{COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE}};

bool wants_colour() {
  static const char* const refusal = std::getenv("NO_COLOR");
  return ::has_colors() && (refusal == nullptr || *refusal == '\0');
}

void set_style(top::Style style) {
  const auto& look = looks.at(static_cast<std::size_t>(style));
  if (wants_colour())
    ::attr_set(look.coloured, static_cast<short>(style), nullptr);
  else
    ::attr_set(look.monochrome, 0, nullptr);
}

Key function_key(wint_t code) {
  using enum Key::Name;
  switch (code) {
  case KEY_UP: return Key{up};
  case KEY_DOWN: return Key{down};
  case KEY_LEFT: return Key{left};
  case KEY_RIGHT: return Key{right};
  case KEY_PPAGE: return Key{page_up};
  case KEY_NPAGE: return Key{page_down};
  case KEY_HOME: return Key{home};
  case KEY_END: return Key{end};
  case KEY_ENTER: return Key{enter};
  case KEY_BACKSPACE: return Key{backspace};
  case KEY_BTAB: return Key{back_tab};
  case KEY_F(1): return Key{letter, L'?'};
  default: return Key{};
  }
}

Key character_key(wint_t code) {
  using enum Key::Name;
  switch (code) {
  case '\r':
  case '\n': return {enter};
  case '\t': return {tab};
  case '\f': return {redraw};
  case '\b':
  case 0x7f: return {backspace};
  case 0x1b: return {escape};
  default: return {letter, static_cast<wchar_t>(code)};
  }
}

} // namespace

void Terminal::require() {
  if (::isatty(STDOUT_FILENO) == 0 || ::isatty(STDIN_FILENO) == 0)
    throw UsageError{std::string{"top needs a terminal for its input and output"} +
                     without_terminal};
  // A background job stops here until it is in the foreground, where the modes are not the shell's.
  ::tcdrain(STDIN_FILENO);
  std::setlocale(LC_CTYPE, "");
}

Terminal::Terminal() {
  ::tcgetattr(STDIN_FILENO, &rescue.modes);
  // Unless it finds SIGTSTP handled, ncurses ignores it at each refresh, which discards a pending
  // one.
  std::signal(SIGTSTP, [](int /*number*/) {});
  curses_ = ::newterm(nullptr, stdout, stdin);
  if (curses_ == nullptr || ::tigetstr("cup") == nullptr) {
    if (curses_ != nullptr)
      ::endwin();
    const char* const type = std::getenv("TERM");
    throw UsageError{"top cannot draw on a terminal of the type '" + printable(type ? type : "") +
                     "'; set TERM to one such as xterm" + without_terminal};
  }
  prepare_rescue();
  ::cbreak();
  ::noecho();
  ::nonl();
  ::nodelay(stdscr, true);
  ::keypad(stdscr, true);
  ::leaveok(stdscr, true);
  ::set_escdelay(50);
  ::curs_set(0);
  if (wants_colour()) {
    ::start_color();
    ::use_default_colors();
    for (std::size_t style = 1; style < looks.size(); ++style)
      ::init_pair(static_cast<short>(style), looks.at(style).ink, looks.at(style).paper);
  }
  ::typeahead(-1);
  ::def_prog_mode();
  // Until it has once been ended and resumed, ncurses makes a system call for each cursor move.
  ::endwin();
  ::refresh();
  rescue.needed = 1;
}

Terminal::~Terminal() {
  give_back();
  ::delscreen(curses_);
}

void Terminal::give_back() {
  if (rescue.needed != 0 && ours())
    ::endwin();
  rescue.needed = 0;
}

bool Terminal::ours() {
  const auto group = ::tcgetpgrp(STDIN_FILENO);
  return group <= 0 || group == ::getpgrp();
}

top::Size Terminal::size() {
  return {static_cast<std::size_t>(COLS), static_cast<std::size_t>(LINES)};
}

void Terminal::show(top::Screen screen) {
  rescue.needed = 1;
  for (std::size_t y = 0; y < std::min(screen.size(), size().height); ++y) {
    if (y < shown_.size() && shown_[y] == screen[y])
      continue;
    ::move(static_cast<int>(y), 0);
    for (const auto& run : screen[y].runs()) {
      set_style(run.style);
      ::addnwstr(run.text.data(), static_cast<int>(run.text.size()));
    }
    if (screen[y].room() > 0)
      ::clrtoeol();
  }
  ::refresh();
  shown_ = std::move(screen);
}

std::optional<Key> Terminal::key() {
  wint_t code = 0;
  const int kind = ::get_wch(&code);
  if (kind == ERR)
    return std::nullopt;
  return kind == KEY_CODE_YES ? function_key(code) : character_key(code);
}

void Terminal::refresh() {
  if (winsize now{};
      ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &now) == 0 && now.ws_row > 0 && now.ws_col > 0)
    ::resize_term(now.ws_row, now.ws_col);
  if (!::isendwin())
    ::reset_prog_mode();
  ::clearok(curscr, true);
  shown_.clear();
}

void Terminal::suspend() {
  give_back();
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTSTP);
  std::signal(SIGTSTP, SIG_DFL);
  ::raise(SIGTSTP);
  ::pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
  ::pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  shown_.clear();
}

} // namespace ergon::app
