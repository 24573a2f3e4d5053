#include <ergon/actors/runtime/runtime.hpp>

#include <ergon/actors/runtime/coordinator.hpp>
#include <ergon/sensors/system/clocks.hpp>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

namespace ergon {

namespace {

thread_local const Runtime* adopter = nullptr;

} // namespace

TimeSource TimeSource::system() {
  return {monotonic_ns, nanoseconds_on<std::chrono::system_clock>};
}

struct Runtime::System {
  struct Config : caf::actor_system_config {
    Config() {
      module_factories.emplace_back([](caf::actor_system& system) -> caf::actor_system::module* {
        return new Coordinator{system};
      });
    }
  };

  Config config;
  caf::actor_system actors{config};
  Coordinator& coordinator = static_cast<Coordinator&>(actors.scheduler());
};

Runtime::Runtime(TimeSource time) : time_{std::move(time)}, system_{std::make_unique<System>()} {
  // A user's actor that never quits must not keep the program from ending.
  system_->actors.await_actors_before_shutdown(false);
}

Runtime::~Runtime() {
  // A user's actor that never returns cannot be stopped, and needs its system for as long.
  if (!system_->coordinator.await_users_actors(std::chrono::seconds{1}))
    std::ignore = system_.release();
}

caf::actor_system& Runtime::system() {
  return system_->actors;
}

Registration Runtime::watch(int descriptor, std::function<void()> ready) {
  return system_->coordinator.watch(descriptor, std::move(ready));
}

bool Runtime::is_own_thread() const {
  return adopter == this || system_->coordinator.is_own_thread();
}

void Runtime::adopt_this_thread(const Runtime* runtime) {
  adopter = runtime;
}

SystemProfile& Runtime::profile() {
  return system_->coordinator.profile();
}

Registration Runtime::hold_to_one_worker() {
  return system_->coordinator.hold_to_one_worker();
}

void Runtime::keep_accounts() {
  const std::lock_guard lock{accounts_mutex_};
  keeps_accounts_ = true;
}

std::shared_ptr<ActorAccount> Runtime::account(const std::string& name) {
  const std::lock_guard lock{accounts_mutex_};
  if (!keeps_accounts_)
    return nullptr;
  return accounts_.try_emplace(name, std::make_shared<ActorAccount>()).first->second;
}

std::vector<std::pair<std::string, ActorAccount::Totals>> Runtime::accounts() {
  const std::lock_guard lock{accounts_mutex_};
  std::vector<std::pair<std::string, ActorAccount::Totals>> all;
  all.reserve(accounts_.size());
  for (const auto& [name, account] : accounts_)
    all.emplace_back(name, account->totals());
  return all;
}

} // namespace ergon
