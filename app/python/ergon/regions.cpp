#include <ergon/app/python/ergon/binding.hpp>
#include <ergon/bus/text.hpp>

namespace ergon::python {

namespace {

using OwnedRegions = Threaded<Regions, true>;
using SharedRegions = std::shared_ptr<OwnedRegions>;

/// A region as a context manager, which becomes its own cost when it ends.
class Measurement : public Cost {
public:
  Measurement(SharedRegions regions, std::string name)
      : regions_{std::move(regions)}, name_{std::move(name)} {
    calls = 0;
  }

  void enter() {
    if (std::exchange(entered_, true))
      throw UsageError{"a measurement serves one with block; call measure() again"};
    regions_->use([this](Regions& regions) { region_.emplace(regions, name_); });
  }

  void leave() {
    const auto regions = std::move(regions_);
    const WithoutGil released;
    Cost::operator=(region_.value().stop());
  }

  Measurement(const Measurement&) = delete;
  Measurement& operator=(const Measurement&) = delete;
  ~Measurement() {
    const WithoutGil released;
    region_.reset();
  }

private:
  SharedRegions regions_;
  std::string name_;
  bool entered_ = false;
  std::optional<Region> region_;
};

const Cost& ended(Cost&&) = delete;
const Cost& ended(const Cost& cost) {
  if (cost.calls == 0)
    throw UsageError{"a measurement has its figures once its with block has ended"};
  return cost;
}

template <class Convert>
py::dict by_event(const Cost& cost, Convert convert) {
  py::dict figures;
  for (std::size_t event = 0; event < cost.events().size(); ++event)
    figures[to_text(cost.events()[event])] = convert(cost.counts()[event]);
  return figures;
}

void bind_cost(py::module_& module) {
  using Self = const Cost&;
  py::class_<Cost>{module, "Cost"}
      .def_readonly("calls", &Cost::calls)
      .def_property_readonly("wall_seconds", [](Self self) { return ended(self).wall_seconds; })
      .def_property_readonly("cpu_seconds",
                             [](Self self) { return to_python(ended(self).cpu_seconds); })
      .def_property_readonly("joules", [](Self self) { return to_python(ended(self).joules); })
      .def_property_readonly("power_source",
                             [](Self self) { return power_source_of(ended(self).joules); })
      .def_property_readonly("too_short", [](Self self) { return ended(self).too_short; })
      .def_property_readonly("counters", [](Self self) { return by_event(ended(self), to_python); })
      .def_property_readonly("marks",
                             [](Self self) {
                               auto marks = by_event(ended(self), marks_of);
                               marks["cpu_seconds"] = marks_of(self.cpu_seconds);
                               marks["joules"] = marks_of(self.joules);
                               return marks;
                             })
      .def("__repr__", [](Self self) { return self.calls == 0 ? "not ended" : to_string(self); });
  py::class_<Measurement, Cost>{module, "Measurement"}
      .def("__enter__",
           [](Measurement& self) {
             self.enter();
             return &self;
           })
      .def("__exit__", [](Measurement& self, const py::args&) { self.leave(); });
}

SharedRegions make_regions(const std::string& scope, std::optional<Names> events,
                           std::string formula, const std::optional<Path>& model, Names expressions,
                           std::optional<double> resolution, py::object on_notice,
                           std::string backend, std::optional<double> tdp, Names meters,
                           Path sysfs) {
  if (scope != "process" && scope != "thread")
    reject_name("scope", scope, Names{"process", "thread"});
  const RegionSettings settings{
      scope == "process" ? Scope::process : Scope::thread,
      std::move(events),
      power_settings(std::move(formula), model),
      meter_settings(std::move(backend), tdp, std::move(meters), std::move(sysfs)),
      {.expressions = std::move(expressions)},
      resolution ? std::optional{from_seconds(*resolution)} : std::nullopt,
      notice_callback(std::move(on_notice))};
  return std::make_shared<OwnedRegions>([&] { return Regions{settings}; });
}

} // namespace

void bind_regions(py::module_& module) {
  bind_cost(module);
  py::class_<OwnedRegions, SharedRegions> regions{module, "Regions"};
  regions
      .def(py::init(&make_regions), py::kw_only{}, "scope"_a = "process", "events"_a = py::none{},
           "formula"_a = "auto", "model"_a = py::none{}, "expressions"_a = Names{},
           "resolution"_a = py::none{}, "on_notice"_a = py::none{}, "backend"_a = "auto",
           "tdp"_a = py::none{}, "meters"_a = Names{}, "sysfs"_a = "/sys")
      .def(
          "measure",
          [](const SharedRegions& self, std::string name) {
            return std::make_unique<Measurement>(self, std::move(name));
          },
          "name"_a)
      .def("totals", [](const SharedRegions& self) { return self->use(&Regions::totals); });
  module.def("measure", [type = py::handle{regions}](const py::kwargs& settings) {
    return type(**settings).attr("measure")("");
  });
}

} // namespace ergon::python
