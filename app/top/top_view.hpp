#pragma once

#include <ergon/app/top/feeds.hpp>
#include <ergon/app/top/terminal.hpp>
#include <ergon/reporters/top/sheet.hpp>
#include <ergon/sensors/members/thread_survey.hpp>

namespace ergon::app {

/// What `top` shows, and what its keys do.
class TopView {
public:
  TopView(Feeds& feeds, top::Listing listing) : feeds_{feeds}, rows_{std::move(listing)} {}

  /// Returns false for the key that quits.
  [[nodiscard]] bool press(Key key);

  /// Call after each frame of the split in sight.
  void tick();

  /// Whether figures are still missing that a second reading would bring.
  [[nodiscard]] bool wants_reading() const { return wants_reading_; }

  [[nodiscard]] top::Screen paint(top::Size size);

private:
  struct Opened {
    std::string key;
    std::string title;
    std::unique_ptr<ThreadSurvey> survey;
    top::Listing listing;
  };

  top::Listing& listing() { return opened_ ? opened_->listing : rows_; }
  void with_board(const std::function<void(const top::Board&)>& read);

  void press_in_help(Key key);
  void press_in_filter(Key key);
  void press_named(Key::Name name);
  void press_letter(wchar_t letter);
  void turn_by(std::size_t step);
  void turn_to(Split by);
  void open();
  void go_back();

  void paint_help(top::Size size, top::Screen& screen);
  void paint_table(const top::Board& board, top::Size size, top::Screen& screen);
  [[nodiscard]] top::Line tabs_line(const top::Board& board, std::size_t width) const;
  [[nodiscard]] top::Line keys_line(std::size_t width);

  Feeds& feeds_;
  top::Listing rows_;
  std::optional<Opened> opened_;
  std::optional<top::Board> paused_;
  std::optional<std::size_t> help_; ///< Its first line in sight.
  std::size_t notices_seen_ = 0;
  bool typing_ = false;
  bool wants_reading_ = true;
};

} // namespace ergon::app
