#include <ergon/reporters/page/lane.hpp>

#include <ergon/reporters/page/outline.hpp>
#include <ergon/reporters/page/sliced_table.hpp>
#include <ergon/reporters/page/tick_bins.hpp>
#include <ergon/tests/page/story.hpp>
#include <ergon/tests/support/property.hpp>

#include <numeric>

namespace ergon::test {

TEST_CASE("a lane stays within its room, and keeps the time of each group and every long state") {
  check_property([](const std::vector<std::pair<std::uint8_t, std::uint32_t>>& states) {
    const auto room = *rc::gen::inRange<std::size_t>(3, 80);
    page::Lane lane{room};
    std::array<std::int64_t, page::Lane::groups> added{}, kept{};
    std::vector<std::pair<std::int64_t, std::int64_t>> spans;
    std::int64_t now = 0;
    for (const auto& [kind, ns] : states) {
      const auto state = static_cast<ThreadState>(kind % 6);
      const auto [start, end] = spans.emplace_back(now + kind / 128, now + kind / 128 + ns);
      lane.add(start, now = end, state, 0);
      added.at(static_cast<std::size_t>(group_of(state))) += ns;
    }
    std::size_t used = 0;
    std::int64_t count = 0;
    for (const auto& piece : lane.pieces()) {
      used += piece.states > 1 ? page::Lane::room_of_mix : 1;
      count += piece.states;
      std::ranges::transform(kept, piece.ns_by_group, kept.begin(), std::plus{});
      RC_ASSERT(piece.states == 1 || piece.end_ns - piece.start_ns <= lane.grain_ns());
    }
    RC_ASSERT(used <= room);
    RC_ASSERT(kept == added);
    RC_ASSERT(count == std::ssize(states));
    RC_ASSERT((lane.grain_ns() == 0) == (states.size() <= room));
  });
}

TEST_CASE("threads that need little keep all, and the others share the rest evenly") {
  CHECK(page::fair_room({1000, 10, 500, 20}, 230) == 100);
  CHECK(page::fair_room({30, 10}, 230) == 30);
}

TEST_CASE("bins of ticks stay within their limits, cover all the time, and keep the totals") {
  check_property([](const std::vector<std::uint16_t>& joules) {
    const auto most = *rc::gen::inRange<std::size_t>(1, 20);
    page::TickBins bins{16, 100};
    std::int64_t now = 0;
    for (const auto amount : joules)
      bins.add(frame_of(now += second_ns, second_ns, amount, 0));
    double sum = 0;
    std::int64_t end = 0;
    const auto& kept = bins.finish(most);
    for (const auto& bin : kept) {
      sum += bin.at(first_target_row, Section::field, "joules").value;
      RC_ASSERT(bin.tick.time_ns - bin.tick.interval_ns == std::exchange(end, bin.tick.time_ns));
      RC_ASSERT(std::cmp_less_equal(bin.tick.interval_ns / second_ns, bins.frames_in_bin()));
    }
    RC_ASSERT(kept.size() <= std::min<std::size_t>(most, 14));
    RC_ASSERT(end == now);
    RC_ASSERT(sum == std::accumulate(joules.begin(), joules.end(), 0.0));
  });
}

TEST_CASE("an outline stays within its room, and changes no figure of a path that it keeps") {
  check_property([](const std::vector<std::pair<std::uint8_t, std::uint16_t>>& paths) {
    const auto most = *rc::gen::inRange<std::size_t>(0, 30);
    CallTree tree;
    for (const auto& [caller, ns] : paths) {
      const auto node = static_cast<std::uint32_t>(tree.nodes.size());
      tree.functions.push_back({std::to_string(node)});
      tree.nodes.push_back({caller % node, node, 0, {.ns = ns + 1}});
    }
    arrange(tree);
    const page::Outline outline{tree, most, 5};
    RC_ASSERT(outline.paths().size() <= 2 * most + 2);
    RC_ASSERT(outline.paths_left_out() == paths.size() - std::min(most, paths.size()));
    RC_ASSERT(outline.listed() + outline.functions_left_out() == paths.size());

    const auto places = outline.places_of(tree).paths;
    std::vector<std::int64_t> selves(outline.paths().size());
    for (std::size_t node = 0; node < places.size(); ++node)
      selves[places[node]] += tree.nodes[node].self.ns;
    auto totals = selves;
    for (auto path = totals.size() - 1; path > 0; --path)
      totals[outline.paths()[path].caller] += totals[path];
    RC_ASSERT(totals[0] == tree.total().ns);
    for (std::size_t node = 1; node < places.size(); ++node) {
      const auto path = places[node];
      if (outline.functions()[outline.paths()[path].symbol]->name != page::Outline::rest_name)
        RC_ASSERT(selves[path] == tree.nodes[node].self.ns &&
                  totals[path] == tree.nodes[node].total.ns);
    }
  });
}

TEST_CASE("halving a table gives what coarser slices would have") {
  check_property([](const std::vector<std::uint32_t>& figures) {
    page::SlicedTable fine{3, 1}, coarse{3, 1};
    for (std::size_t slice = 0; slice < figures.size(); ++slice) {
      const std::array<std::int64_t, 1> cell{figures[slice]};
      fine.add(figures[slice] % 3, slice, cell);
      coarse.add(figures[slice] % 3, slice / 2, cell);
    }
    fine.halve();
    RC_ASSERT(fine.packed().json() == coarse.packed().json());
  });
}

} // namespace ergon::test
