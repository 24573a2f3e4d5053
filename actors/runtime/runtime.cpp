#include <ergon/actors/runtime/runtime.hpp>

#include <ergon/actors/runtime/coordinator.hpp>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

namespace ergon {

namespace {

template <class Clock>
std::int64_t nanoseconds_now() {
  return std::chrono::nanoseconds{Clock::now().time_since_epoch()}.count();
}

struct SystemConfig : caf::actor_system_config {
  SystemConfig() {
    module_factories.emplace_back([](caf::actor_system& system) -> caf::actor_system::module* {
      return new Coordinator{system};
    });
  }
};

} // namespace

TimeSource TimeSource::system() {
  return {nanoseconds_now<std::chrono::steady_clock>, nanoseconds_now<std::chrono::system_clock>};
}

struct Runtime::System {
  SystemConfig config;
  caf::actor_system actors{config};
  Coordinator& coordinator = static_cast<Coordinator&>(actors.scheduler());
};

Runtime::Runtime(TimeSource time) : time_{std::move(time)}, system_{std::make_unique<System>()} {
  // A user's actor that never quits must not keep the program from ending.
  system_->actors.await_actors_before_shutdown(false);
}

Runtime::~Runtime() = default;

caf::actor_system& Runtime::system() {
  return system_->actors;
}

Registration Runtime::watch(int descriptor, std::function<void()> ready) {
  return system_->coordinator.watch(descriptor, std::move(ready));
}

bool Runtime::is_own_thread() const {
  return system_->coordinator.is_own_thread();
}

} // namespace ergon
