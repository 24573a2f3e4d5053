#pragma once

#include <ergon/bus/scheduling.hpp>
#include <ergon/reporters/page/page_text.hpp>

#include <array>

namespace ergon::page {

/// One thread's states over time, in bounded room. When they no longer fit, short neighbours are
/// joined into mixes, which keep the time in each group of states. Long ones stay as they are.
class Lane {
public:
  static constexpr auto groups = static_cast<std::size_t>(StateGroup::ended);

  /// A state takes 1 of the room, which is about 8 bytes of the page, and a mix takes this.
  static constexpr std::size_t room_of_mix = 3;

  struct Piece {
    std::int64_t start_ns = 0;
    std::int64_t end_ns = 0;
    std::int64_t states = 1; ///< More in a mix.
    ThreadState state = ThreadState::running;
    std::int32_t detail = 0; ///< Of a single state.
    std::array<std::int64_t, groups> ns_by_group{};
  };

  explicit Lane(std::size_t room) : room_{std::max(room, room_of_mix)} {}

  /// States come in order of time, and none is of the group `ended`.
  void add(std::int64_t start_ns, std::int64_t end_ns, ThreadState state, std::int32_t detail);

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }

  /// No mix is longer than this. It is 0 while every state is kept.
  [[nodiscard]] std::int64_t grain_ns() const { return grain_ns_; }

  /// Returns the pieces as web/lanes.js reads them.
  [[nodiscard]] PackedNumbers packed() const;

private:
  [[nodiscard]] bool join(Piece& last, const Piece& next);
  void coarsen();

  std::size_t room_;
  std::size_t used_ = 0;
  std::int64_t grain_ns_ = 0;
  std::vector<Piece> pieces_;
};

/// Returns the greatest room such that the needs, each cut to it, sum to no more than `total`.
[[nodiscard]] std::size_t fair_room(std::vector<std::size_t> needs, std::size_t total);

} // namespace ergon::page
