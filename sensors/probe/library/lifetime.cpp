#include <ergon/sensors/probe/library/lifetime.hpp>

#include <ergon/sensors/probe/library/calibration.hpp>
#include <ergon/sensors/probe/library/hooks.hpp>
#include <ergon/sensors/probe/library/link.hpp>
#include <ergon/sensors/probe/library/names.hpp>

#include <cerrno>
#include <cstdlib>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/prctl.h>

namespace ergon::probe {

namespace {

constinit std::atomic<pthread_key_t> end_key_plus_one = 0;
constinit std::add_pointer_t<void(int)> next_exit = nullptr;

template <class Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

bool is_recorded() {
  return this_thread.workspace != nullptr && this_thread.epoch == *recorder.epoch;
}

/// Says when this thread's open calls end, should it make no more.
void note_end() {
  if (!is_recorded())
    return;
  const Shield shield;
  replay_deferred();
  auto& stream = *this_thread.stream;
  ::prctl(PR_GET_NAME, stream.name.data());
  stream.end_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  stream.end_stamp = read_stamp(recorder.rules.cycle_stamps);
}

void end_thread(void* workspace) {
  const bool recorded = is_recorded();
  note_end();
  const Shield shield;
  if (recorded)
    close_all();
  this_thread.workspace = nullptr;
  ::munmap(workspace, sizeof(Workspace));
}

pthread_key_t end_key() {
  if (pthread_key_t key = 0, none = 0; end_key_plus_one == 0 &&
                                       ::pthread_key_create(&key, end_thread) == 0 &&
                                       !end_key_plus_one.compare_exchange_strong(none, key + 1))
    ::pthread_key_delete(key);
  return end_key_plus_one - 1;
}

bool make_workspace(Thread& thread) {
  void* memory = ::mmap(nullptr, sizeof(Workspace), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    return false;
  ::madvise(memory, sizeof(Workspace), MADV_NOHUGEPAGE);
  ::pthread_setspecific(end_key(), memory);
  thread.workspace = static_cast<Workspace*>(memory);
  thread.top = &thread.workspace->calls.front();
  thread.last = &thread.workspace->calls.back();
  *thread.top = {.call = {.stack = UINTPTR_MAX},
                 .beneath_root = !recorder.rules.rooted || thread.spawned_by_root};
  thread.busy = 0;
  return true;
}

bool equip(Thread& thread) {
  const Shield shield;
  const auto epoch = attach();
  if (epoch == 0 || (thread.workspace == nullptr && !make_workspace(thread)))
    return false;
  if (thread.stream_epoch == epoch)
    return true;
  if (std::uint64_t none = 0; thread.stream == nullptr &&
                              recorder.arena.load()->cost_whole.compare_exchange_strong(none, 1))
    calibrate();
  // The calls that were open at a fork are the parent's, and count there.
  for (auto* open = thread.workspace->calls.data(); open <= thread.top; ++open)
    open->depth = 0;
  thread.deferred = 0;
  if (!open_stream(thread))
    return false;
  thread.stream_epoch = epoch;
  return true;
}

struct Start {
  void* (*routine)(void*);
  void* argument;
};

void* start_beneath_root(void* passed) {
  this_thread.spawned_by_root = true;
  const auto start = *static_cast<Start*>(passed);
  {
    const Shield shield;
    std::free(passed);
  }
  return start.routine(start.argument);
}

bool spawns_beneath_root() {
  const auto& thread = this_thread;
  return recorder.rules.spawned &&
         (thread.workspace != nullptr ? thread.top->beneath_root : thread.spawned_by_root);
}

[[gnu::constructor]] void on_load() {
  next_exit = next_definition<void(int)>("_exit");
  announce();
}

[[gnu::destructor]] void on_unload() {
  note_end();
}

} // namespace

bool prepare_thread() {
  auto& thread = this_thread;
  if (recorder.over)
    return false;
  thread.refused = thread.refused || !equip(thread);
  if (!thread.refused)
    thread.epoch = thread.stream_epoch;
  else if (!recorder.over)
    count(Count::lost);
  return !thread.refused;
}

} // namespace ergon::probe

using namespace ergon::probe;

#pragma GCC visibility push(default)

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*routine)(void*), void* argument) noexcept {
  Start* start = nullptr;
  decltype(&pthread_create) create = nullptr;
  {
    const Shield shield;
    create = next_definition<decltype(pthread_create)>("pthread_create");
    start = spawns_beneath_root() ? static_cast<Start*>(std::malloc(sizeof(Start))) : nullptr;
  }
  if (start == nullptr)
    return create(thread, attributes, routine, argument);
  *start = {routine, argument};
  const int error = create(thread, attributes, start_beneath_root, start);
  if (error != 0)
    std::free(start);
  return error;
}

extern "C" int dlclose(void* library) noexcept {
  const int result = next_definition<decltype(dlclose)>("dlclose")(library);
  ++known_functions.unloads;
  return result;
}

extern "C" void _exit(int status) { // NOLINT(readability-identifier-naming)
  note_end();
  if (next_exit != nullptr)
    next_exit(status);
  ::_Exit(status);
}

#pragma GCC visibility pop
