#pragma once

#include <ergon/actors/regions/forks.hpp>

#include <functional>
#include <pybind11/pybind11.h>

// Ergon's threads take the GIL to run callbacks. So no thread may hold it while it calls the
// library, which may wait for those threads.

namespace ergon::python {

namespace py = pybind11;

/// Releases the GIL for as long as it lives.
class WithoutGil {
public:
  WithoutGil() : state_{PyEval_SaveThread()} {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

private:
  PyThreadState* state_;
};

/// Runs `work` with the GIL, from any thread. Once the interpreter has begun to end it does
/// nothing.
void with_gil(const std::function<void()>& work);

/// A Python object that any thread may copy and drop.
using Held = std::shared_ptr<py::object>;
[[nodiscard]] Held hold(py::object object);

/// Runs `work` without the GIL, where it can wait for Ergon's threads: now, or, if this is one of
/// them, later on the main thread.
void run_where_safe(std::function<void()> work);

/// Owns a part of the library that has threads. It may be dropped, with the GIL, by a callback or
/// the garbage collector. A fork's child has none of those threads, and so leaves it as it is,
/// unless the part sees to that itself.
template <class Part, bool SurvivesFork = false>
class Threaded {
public:
  /// `make` returns a Part, and runs without the GIL.
  explicit Threaded(const auto& make) {
    const WithoutGil released;
    part_ = new Part{make()};
  }
  Threaded(const Threaded&) = delete;
  Threaded& operator=(const Threaded&) = delete;
  ~Threaded() {
    if (!inherited())
      run_where_safe([part = part_] { delete part; });
  }

  [[nodiscard]] bool inherited() const { return !SurvivesFork && forks_ != forks_so_far(); }

  /// Calls `work` with the part, and without the GIL.
  auto use(const auto& work) const {
    if (inherited())
      throw std::runtime_error{"this was made before a fork; make a new one in the child"};
    const WithoutGil released;
    return std::invoke(work, *part_);
  }

private:
  Part* part_ = nullptr;
  std::uint64_t forks_ = forks_so_far();
};

/// Has `stop_monitors` run as the interpreter begins to end. No callback runs after it.
void end_with_interpreter(void (*stop_monitors)());

} // namespace ergon::python
