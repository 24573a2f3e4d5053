#include <ergon/reporters/page/lane.hpp>

#include <algorithm>

namespace ergon::page {

namespace {

std::size_t room_of(const Lane::Piece& piece) {
  return piece.states > 1 ? Lane::room_of_mix : 1;
}

} // namespace

void Lane::add(std::int64_t start_ns, std::int64_t end_ns, ThreadState state, std::int32_t detail) {
  Piece piece{start_ns, end_ns, 1, state, detail};
  piece.ns_by_group.at(static_cast<std::size_t>(group_of(state))) = end_ns - start_ns;
  if (pieces_.empty() || !join(pieces_.back(), piece)) {
    pieces_.push_back(piece);
    ++used_;
  }
  while (used_ > room_)
    coarsen();
}

bool Lane::join(Piece& last, const Piece& next) {
  if (grain_ns_ == 0 || next.end_ns - last.start_ns > grain_ns_)
    return false;
  used_ += room_of_mix - room_of(last);
  last.end_ns = next.end_ns;
  last.states += next.states;
  for (std::size_t group = 0; group < groups; ++group)
    last.ns_by_group[group] += next.ns_by_group[group];
  return true;
}

void Lane::coarsen() {
  constexpr std::int64_t finest_ns = 1000;
  grain_ns_ = std::max(finest_ns, grain_ns_ + std::min(grain_ns_, INT64_MAX - grain_ns_));
  used_ = 0;
  std::size_t kept = 0;
  for (const auto& piece : pieces_)
    if (kept == 0 || !join(pieces_[kept - 1], piece)) {
      used_ += room_of(piece);
      pieces_[kept++] = piece;
    }
  pieces_.resize(kept);
}

PackedNumbers Lane::packed() const {
  constexpr std::int64_t mix = 30;
  constexpr std::int64_t gap = 31;
  PackedNumbers numbers;
  std::int64_t now_ns = 0;
  for (const auto& piece : pieces_) {
    if (piece.start_ns > now_ns) {
      numbers.add(gap);
      numbers.add(piece.start_ns - now_ns);
      now_ns = piece.start_ns;
    }
    numbers.add(piece.states > 1 ? mix : static_cast<std::int64_t>(piece.state));
    numbers.add(piece.end_ns - now_ns);
    now_ns = std::max(now_ns, piece.end_ns);
    numbers.add(piece.states > 1 ? piece.states : piece.detail);
    if (piece.states > 1)
      for (const auto ns : piece.ns_by_group)
        numbers.add(ns);
  }
  return numbers;
}

std::size_t fair_room(std::vector<std::size_t> needs, std::size_t total) {
  std::ranges::sort(needs);
  for (std::size_t served = 0; served < needs.size(); total -= needs[served++])
    if (const auto share = total / (needs.size() - served); needs[served] > share)
      return share;
  return needs.empty() ? 0 : needs.back();
}

} // namespace ergon::page
