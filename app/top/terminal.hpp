#pragma once

#include <ergon/reporters/top/line.hpp>

#include <optional>

struct screen;

namespace ergon::app {

/// A character, or a key that has none.
struct Key {
  enum class Name {
    letter,
    up,
    down,
    left,
    right,
    page_up,
    page_down,
    home,
    end,
    enter,
    escape,
    backspace,
    tab,
    back_tab,
    redraw
  };

  Name name = Name::letter;
  wchar_t letter = 0;
};

/// The terminal on standard input and output, drawn on with ncurses. It is given back as it was
/// found when this is destroyed, and when a signal ends the process. Only one may exist.
class Terminal {
public:
  /// Throws a UsageError if there is no terminal. Call it before any thread starts, as it also
  /// takes up the user's character set.
  static void require();

  /// Throws a UsageError if the terminal's type is unknown, or cannot show a table.
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  /// False while the process is a background job, which must neither draw nor read.
  [[nodiscard]] static bool ours();

  [[nodiscard]] static top::Size size();
  void show(top::Screen screen);

  /// Returns the next key that is waiting, if there is one.
  [[nodiscard]] static std::optional<Key> key();

  /// Takes up the terminal's size and modes again, and has the next `show` draw everything.
  void refresh();

  /// Gives the terminal back and stops the process, whose SIGTSTP must be blocked.
  void suspend();

private:
  static void give_back();

  ::screen* curses_ = nullptr;
  top::Screen shown_;
};

} // namespace ergon::app
