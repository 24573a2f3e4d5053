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
    // A file's frames go on in bursts. One at a time, each would wake a thread for the next stage.
    if (held_.emplace_back(std::move(frame)).tick.mergeable)
      pass_on();
  };
  auto policy = merging_frames(journal);
  policy.after_burst = [this] { pass_on(); };
  subscription_ = subscribe(input, handle, std::move(policy));
}

void FormulaActor::pass_on() {
  for (auto& frame : held_)
    next_stage_->publish(std::move(frame));
  held_.clear();
}

} // namespace ergon
