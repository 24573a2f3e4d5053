#include <ergon/actors/stages/formula_actor.hpp>

namespace ergon {

FormulaActor::FormulaActor(Runtime& runtime, const Topic<Frame>& input, Recipe<Formula> recipe,
                           Journal& journal)
    : Actor{runtime, recipe.name},
      formula_{
          std::move(recipe), runtime.time(), journal,
          reporting_to<Formula>(journal, [&journal](Formula& formula) { formula.start(journal); })},
      next_stage_{bus().channel(Topic<Frame>{input.monitor, input.index + 1})} {
  const auto handle = [this, &journal](Frame& frame) {
    if (frame.tick.interval_ns > 0)
      formula_.call([&](Formula& formula) { formula.apply(frame, journal); });
    next_stage_->publish(std::move(frame));
  };
  subscription_ = subscribe(input, handle, merging_frames(journal));
}

} // namespace ergon
