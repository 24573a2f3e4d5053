#include <ergon/app/python/ergon/interpreter.hpp>

#include <unistd.h>

namespace ergon::python {

namespace {

std::atomic<bool> interpreter_ended = false;
std::atomic<int> calls_in_progress = 0;
thread_local int calls_on_this_thread = 0;

class CountedCall {
public:
  CountedCall() {
    ++calls_in_progress;
    ++calls_on_this_thread;
  }
  CountedCall(const CountedCall&) = delete;
  CountedCall& operator=(const CountedCall&) = delete;
  ~CountedCall() {
    --calls_on_this_thread;
    --calls_in_progress;
    calls_in_progress.notify_all();
  }
};

} // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // Python ends a daemon thread that wakes during its exit by unwinding it, which C++ forbids
    // here.
    while (true)
      ::pause();
  }
}

void with_gil(const std::function<void()>& work) {
  const CountedCall counted;
  if (interpreter_ended)
    return;
  const py::gil_scoped_acquire acquired;
  work();
}

Held hold(py::object object) {
  return {new py::object{std::move(object)}, [](py::object* held) {
            with_gil([held] { *held = {}; });
            held->release();
            delete held;
          }};
}

void run_where_safe(std::function<void()> work) {
  using Work = std::function<void()>;
  if (calls_on_this_thread == 0) {
    const WithoutGil released;
    work();
    return;
  }
  const auto run_pending = [](void* pending) {
    const std::unique_ptr<Work> owned{static_cast<Work*>(pending)};
    const WithoutGil released;
    (*owned)();
    return 0;
  };
  Py_AddPendingCall(run_pending, new Work{std::move(work)});
}

void end_with_interpreter(void (*stop_monitors)()) {
  ::pthread_atfork(nullptr, nullptr, [] { calls_in_progress = calls_on_this_thread; });
  py::module_::import("atexit").attr("register")(py::cpp_function{[stop_monitors] {
    stop_monitors();
    interpreter_ended = true;
    const WithoutGil released;
    while (const int calls = calls_in_progress)
      calls_in_progress.wait(calls);
  }});
}

} // namespace ergon::python
