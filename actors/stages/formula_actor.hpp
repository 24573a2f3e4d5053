#pragma once

#include <ergon/actors/runtime/actor.hpp>
#include <ergon/actors/stages/messages.hpp>
#include <ergon/actors/stages/supervised.hpp>
#include <ergon/bus/formula.hpp>

namespace ergon {

/// Hosts one formula: takes frames from its stage's topic, and publishes them on the next. A frame
/// goes on without the formula's columns when the formula is down.
class FormulaActor : public Actor {
public:
  FormulaActor(Runtime& runtime, const Topic<Frame>& input, Recipe<Formula> recipe,
               Journal& journal);

private:
  void pass_on();

  Supervised<Formula> formula_;
  ChannelPtr<Frame> next_stage_;
  std::vector<Frame> held_;
  Registration subscription_;
};

} // namespace ergon
