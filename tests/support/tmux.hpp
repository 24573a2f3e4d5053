#pragma once

#include <ergon/bus/text.hpp>
#include <ergon/tests/support/process.hpp>

#include <unistd.h>

namespace ergon::test {

/// A real terminal: one window of a tmux server of our own, which ends with this.
class Tmux {
public:
  Tmux(const Words& command, int width, int height, User user = User::current)
      : user_{user}, server_{serve(), user} {
    if (!eventually([&] { return std::filesystem::exists(socket()); }))
      throw std::runtime_error{"tmux did not start: " + server_.err()};
    ask(Words{"new-session", "-d", "-x", std::to_string(width), "-y", std::to_string(height), "-c",
              "/"} +
        command);
  }
  Tmux(const Tmux&) = delete;
  Tmux& operator=(const Tmux&) = delete;

  ~Tmux() { run({"tmux", "-S", socket(), "kill-server"}, user_); }

  std::string ask(const Words& command) const {
    const auto outcome = run(Words{"tmux", "-u", "-S", socket()} + command, user_);
    if (outcome.status != 0)
      throw std::runtime_error{"tmux " + command[0] + ": " + outcome.err};
    return outcome.out;
  }

  /// Expands a format such as "#{pane_pid}".
  [[nodiscard]] std::string fact(const std::string& format) const {
    return std::string{trim(ask({"display-message", "-p", format}))};
  }

  [[nodiscard]] std::string screen() const { return ask({"capture-pane", "-p"}); }

  /// Each word is the name of a key, or else text to type.
  void press(const Words& keys) const { ask(Words{"send-keys", "--"} + keys); }

  /// Waits for a screen that passes a test and returns it. Throws after 30 seconds without one.
  std::string await_screen(const std::function<bool(const std::string&)>& wanted) const {
    std::string seen;
    if (!eventually([&] { return wanted(seen = screen()); }))
      throw std::runtime_error{"the screen stayed as:\n" + seen};
    return seen;
  }

  std::string await(std::string_view text) const {
    return await_screen([&](const std::string& seen) { return seen.find(text) != seen.npos; });
  }

private:
  [[nodiscard]] std::string socket() const { return folder_.path() / "socket"; }

  [[nodiscard]] Words serve() const {
    std::filesystem::permissions(folder_.path(), std::filesystem::perms::all);
    return {"env",
            "LC_ALL=C.UTF-8",
            "SHELL=/bin/sh",
            "tmux",
            "-D",
            "-S",
            socket(),
            "-f",
            folder_.write("conf", "set -g status off\nset -g escape-time 0\n")};
  }

  User user_;
  Scratch folder_;
  Started server_;
};

} // namespace ergon::test
