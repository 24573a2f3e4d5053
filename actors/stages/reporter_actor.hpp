#pragma once

#include <ergon/actors/runtime/actor.hpp>
#include <ergon/actors/stages/messages.hpp>
#include <ergon/actors/stages/supervised.hpp>
#include <ergon/bus/pc_report.hpp>

namespace ergon {

/// Hosts one reporter, with a queue of its own, so that a slow one holds up no other.
class ReporterActor : public Actor {
public:
  ReporterActor(Runtime& runtime, MonitorId monitor, Recipe<Reporter> recipe, About about,
                Journal& journal);

private:
  Supervised<Reporter> reporter_;
  Registration subscription_;
};

/// Hands one target's PCReports to a callback. Live reports that find its queue full are dropped.
class CounterTapActor : public Actor {
public:
  using Callback = std::function<void(const PCReport&)>;

  CounterTapActor(Runtime& runtime, const Topic<PCReport>& topic, Callback callback,
                  Journal& journal);

private:
  Supervised<Callback> callback_;
  Registration subscription_;
};

} // namespace ergon
