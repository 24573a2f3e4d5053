#include <ergon/app/python/ergon/binding.hpp>
#include <ergon/bus/text.hpp>

namespace ergon::python {

namespace {

/// Keeps the first exception of a monitor's Python functions for `stop` to raise.
class Raised {
public:
  /// Runs `work` with the GIL. Its exception becomes an Error, which the monitor counts and
  /// survives.
  void guard(const std::function<void()>& work) {
    with_gil([&] {
      try {
        work();
      } catch (py::error_already_set& error) {
        if (error.trace())
          error.value().attr("__traceback__") = error.trace();
        if (!first_)
          first_ = hold(error.value());
        throw Error{py::repr(error.value()).cast<std::string>()};
      }
    });
  }

  /// Sets it as Python's current error, once.
  [[nodiscard]] bool restore() {
    const auto first = std::move(first_);
    if (first)
      PyErr_SetObject(py::type::handle_of(*first).ptr(), first->ptr());
    return first != nullptr;
  }

  Raised() = default;
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;
  ~Raised() {
    if (first_)
      with_gil([this] { report(); });
  }

  /// Prints it, where no caller is there to take it.
  void report() {
    if (restore())
      PyErr_WriteUnraisable(nullptr);
  }

private:
  Held first_;
};

struct PythonFormula {
  Declaration declaration;
  Held function;

  /// Calls the function with the row's inputs, unless one of them is unknown.
  [[nodiscard]] double compute(const RowView& row) const {
    py::dict inputs{"seconds"_a = row[interval_name]};
    for (const auto* names : {&declaration.events, &declaration.consumes})
      for (const auto& name : *names) {
        if (std::isnan(row[name]))
          return NAN;
        inputs[py::str{name}] = row[name];
      }
    try {
      const auto result = (*function)(inputs);
      return result.is_none() ? NAN : static_cast<double>(py::float_{result});
    } catch (const py::error_already_set& error) {
      if (!error.matches(PyExc_ZeroDivisionError))
        throw;
      return NAN;
    }
  }
};

template <class Choice>
Choice choose(std::string_view what, const std::string& name, const Names& in_order) {
  const auto found = std::ranges::find(in_order, name);
  if (found == in_order.end())
    reject_name(what, name, in_order);
  return static_cast<Choice>(found - in_order.begin());
}

PythonFormula make_formula(const std::string& name, py::function function, Names events,
                           Names consumes, std::string unit, const std::string& total) {
  const Value output{name, std::move(unit),
                     choose<Total>("total", total, {"sum", "mean", "min", "max", "last"})};
  return {{name, std::move(events), std::move(consumes), {output}}, hold(std::move(function))};
}

CustomFormula to_custom(const PythonFormula& formula, const std::shared_ptr<Raised>& raised) {
  return row_formula(formula.declaration, [formula, raised](const RowView& row) {
    double result = NAN;
    raised->guard([&] { result = formula.compute(row); });
    return result;
  });
}

class FrameCallback : public Reporter {
public:
  FrameCallback(Held function, std::shared_ptr<Raised> raised)
      : function_{std::move(function)}, raised_{std::move(raised)} {}

  void report(const Frame& frame) override {
    raised_->guard([&] { (*function_)(std::make_shared<Frame>(frame)); });
  }

  static Recipe<Reporter> recipe(py::function function, const std::shared_ptr<Raised>& raised) {
    return {"a frame callback", [held = hold(std::move(function)), raised] {
              return std::make_unique<FrameCallback>(held, raised);
            }};
  }

private:
  Held function_;
  std::shared_ptr<Raised> raised_;
};

struct PythonMonitor {
  PythonMonitor(const auto& start, std::shared_ptr<Raised> errors)
      : raised{std::move(errors)}, monitor{start} {}

  Summary stop() const {
    auto summary = monitor.use(&Monitor::stop);
    if (raised->restore())
      throw py::error_already_set{};
    if (const auto failure = monitor.use(&Monitor::failure))
      std::rethrow_exception(failure);
    return summary;
  }

  std::shared_ptr<Raised> raised;
  Threaded<Monitor> monitor;
};

/// Guarded by the GIL.
std::vector<std::weak_ptr<PythonMonitor>> living_monitors;

void stop_living_monitors() {
  for (const auto& weak : std::exchange(living_monitors, {}))
    if (const auto living = weak.lock(); living && !living->monitor.inherited()) {
      living->monitor.use(&Monitor::stop);
      living->raised->report();
    }
}

std::shared_ptr<PythonMonitor>
start_monitor(const Threaded<Meter>& meter, std::vector<Target> targets, double period,
              std::optional<Names> events, bool children, const std::string& by,
              std::string formula, const std::optional<Path>& model,
              const std::vector<PythonFormula>& formulas, Names expressions,
              std::optional<py::function> on_frame, py::object on_notice) {
  const auto raised = std::make_shared<Raised>();
  MonitorSettings settings{
      .targets = std::move(targets),
      .children = children,
      .by = choose<Split>("split", by, {"", "process", "app", "container", "cgroup", "workload"}),
      .events = std::move(events),
      .period = from_seconds(period),
      .power = power_settings(std::move(formula), model),
      .on_notice = notice_callback(std::move(on_notice)),
      .custom = {.expressions = std::move(expressions)}};
  for (const auto& each : formulas)
    settings.custom.formulas.push_back(to_custom(each, raised));
  if (on_frame)
    settings.reporters.push_back(FrameCallback::recipe(std::move(*on_frame), raised));
  auto* usable = meter.use([](Meter& part) { return &part; });
  auto started =
      std::make_shared<PythonMonitor>([&] { return usable->monitor(std::move(settings)); }, raised);
  std::erase_if(living_monitors, [](const auto& weak) { return weak.expired(); });
  living_monitors.push_back(started);
  return started;
}

void bind_monitor(py::module_& module) {
  using Self = const PythonMonitor&;
  py::class_<PythonMonitor, std::shared_ptr<PythonMonitor>>{module, "Monitor"}
      .def(
          "tick",
          [](Self self, py::object data) {
            self.monitor.use([held = hold(std::move(data))](Monitor& it) { it.tick(held); });
          },
          "data"_a = py::none{})
      .def(
          "every",
          [](Self self, double period) {
            self.monitor.use([&](Monitor& it) { it.every(from_seconds(period)); });
          },
          "period"_a)
      .def(
          "aggregate",
          [](Self self, const std::optional<std::string>& how) {
            self.monitor.use(
                [&](Monitor& it) { it.aggregate(how ? Aggregator::named(*how) : Aggregator{}); });
          },
          "how"_a)
      .def(
          "on_frame",
          [](Self self, py::function callback) {
            const auto recipe = FrameCallback::recipe(std::move(callback), self.raised);
            return static_cast<std::uint64_t>(
                self.monitor.use([&](Monitor& it) { return it.attach(recipe); }));
          },
          "callback"_a)
      .def(
          "detach",
          [](Self self, std::uint64_t attachment) {
            self.monitor.use([&](Monitor& it) { it.detach(Monitor::Attachment{attachment}); });
          },
          "attachment"_a)
      .def("request_stop", [](Self self) { self.monitor.use(&Monitor::request_stop); })
      .def("stop", &PythonMonitor::stop)
      .def("__enter__", [](py::object self) { return self; })
      .def("__exit__", [](Self self, const py::args&) { self.stop(); });
}

} // namespace

void bind_monitors(py::module_& module) {
  py::class_<Target>{module, "Target"}
      .def_static("all", &Target::all)
      .def_static("app", &Target::app, "name"_a)
      .def_static("match", &Target::match, "regex"_a)
      .def_static("process", &Target::process, "pid"_a)
      .def_static("cgroup", &Target::cgroup, "path"_a)
      .def_static("container", &Target::container, "name_or_id"_a);
  py::class_<PythonFormula>{module, "Formula"}.def(
      py::init(&make_formula), "name"_a, "function"_a, py::kw_only{}, "events"_a = Names{},
      "consumes"_a = Names{}, "unit"_a = "", "total"_a = "sum");
  bind_monitor(module);
  py::class_<Threaded<Meter>>{module, "Meter"}
      .def(py::init([](std::string backend, std::optional<double> tdp, Names meters, Path sysfs) {
             const auto settings =
                 meter_settings(std::move(backend), tdp, std::move(meters), std::move(sysfs));
             return std::make_unique<Threaded<Meter>>([&] { return Meter{settings}; });
           }),
           py::kw_only{}, "backend"_a = "auto", "tdp"_a = py::none{}, "meters"_a = Names{},
           "sysfs"_a = "/sys")
      .def("monitor", &start_monitor, "targets"_a, py::kw_only{}, "period"_a = 1.0,
           "events"_a = py::none{}, "children"_a = true, "by"_a = "", "formula"_a = "auto",
           "model"_a = py::none{}, "formulas"_a = py::list{}, "expressions"_a = Names{},
           "on_frame"_a = py::none{}, "on_notice"_a = py::none{});
  end_with_interpreter(stop_living_monitors);
}

} // namespace ergon::python
