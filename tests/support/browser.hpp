#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/tests/support/process.hpp>

#include <nlohmann/json_fwd.hpp>

namespace ergon::test {

/// A headless Chromium with one tab, driven through its DevTools pipe. It can look up no host.
/// Elements are named by CSS selectors, and whatever waits throws after 30 seconds.
class Browser {
public:
  /// A place in an element: a share of its width, and pixels from its top.
  struct Spot {
    std::string element;
    double across = 0.5;
    double down = 8;
  };

  struct Look {
    int width = 1200;
    bool dark = false;
  };

  enum class Held { nothing = 0, control = 2, shift = 8 };

  Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  /// Returns once the page is drawn, with the seconds from the start of its loading to that frame.
  double open(const std::filesystem::path& page);
  void look(Look look);

  /// Returns the value of a JavaScript expression, as text.
  std::string evaluate(const std::string& expression);

  /// Returns the text of all such elements as it is laid out: lines of cells, separated by tabs.
  std::string text(const std::string& elements);

  /// Waits until that text holds a part, and returns it.
  std::string await(const std::string& elements, std::string_view part);

  void point_at(const Spot& spot);
  void click(const Spot& spot);
  void drag(const Spot& from, double to_across, Held held = Held::nothing);
  void turn_wheel(const Spot& spot, int pixels, Held held = Held::nothing);

  /// Presses a key that is a character, or "Escape".
  void press(const std::string& key);
  void type(std::string_view letters);

  /// Returns the errors, console messages and requests, other than for the page, since the last
  /// call.
  std::string complaints();

private:
  nlohmann::json call(const std::string& method, const nlohmann::json& parameters);
  nlohmann::json receive();
  nlohmann::json place_of(const Spot& spot);
  void mouse(const std::string& type, nlohmann::json place, int buttons, Held held);

  Scratch profile_;
  Descriptor socket_;
  std::optional<Started> chromium_;
  std::string session_;
  std::string received_;
  std::string page_url_;
  std::string complaints_;
  int calls_ = 0;
};

} // namespace ergon::test
