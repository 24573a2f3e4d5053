#include <ergon/app/top/top_loop.hpp>

#include <csignal>
#include <poll.h>

namespace ergon::app {

namespace {

class TopLoop {
public:
  TopLoop(Feeds& feeds, TopView& view, Signals& signals)
      : feeds_{feeds}, view_{view}, signals_{signals} {}

  /// Draws, waits for something to happen, and returns false if that was the end.
  bool turn() {
    constexpr int first_reading_ms = 250;
    const bool ours = Terminal::ours();
    stale_ = stale_ || !ours;
    if (ours && std::exchange(stale_, false))
      terminal_.refresh();
    if (ours)
      terminal_.show(view_.paint(Terminal::size()));
    std::array<pollfd, 3> watched{{{signals_.descriptor(), POLLIN},
                                   {STDIN_FILENO, static_cast<short>(ours ? POLLIN : 0)},
                                   {feeds_.descriptor(), POLLIN}}};
    if (::poll(watched.data(), watched.size(), view_.wants_reading() ? first_reading_ms : -1) == 0)
      feeds_.hurry();
    if (watched[0].revents != 0)
      return take_signals();
    if ((watched[1].revents & ~POLLIN) != 0)
      return false;
    // Keys come before news, so that they act on the rows that the user saw.
    if (watched[1].revents != 0)
      return take_keys();
    if (watched[2].revents != 0) {
      feeds_.take_news();
      view_.tick();
    }
    return true;
  }

private:
  bool take_signals() {
    const auto number = signals_.wait()->ssi_signo;
    if (number == SIGTSTP)
      terminal_.suspend();
    stale_ = true;
    return number == SIGTSTP || number == SIGCONT || number == SIGWINCH;
  }

  bool take_keys() {
    while (const auto key = Terminal::key()) {
      if (key->name == Key::Name::redraw)
        stale_ = true;
      else if (!view_.press(*key))
        return false;
      // The next key may be waiting already, and acts on the table as this one has left it.
      std::ignore = view_.paint(Terminal::size());
    }
    return true;
  }

  Feeds& feeds_;
  TopView& view_;
  Signals& signals_;
  Terminal terminal_;
  bool stale_ = false;
};

} // namespace

void show_until_quit(Feeds& feeds, TopView& view, Signals& signals) {
  for (TopLoop loop{feeds, view, signals}; loop.turn();)
    continue;
}

} // namespace ergon::app
