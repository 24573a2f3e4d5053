#include <ergon/app/python/ergon/binding.hpp>

namespace ergon::python {

namespace {

/// One row, which keeps its frame alive.
struct FrameRow {
  std::shared_ptr<const Frame> frame;
  std::size_t index;

  [[nodiscard]] const Row& row() const { return frame->rows()[index]; }

  [[nodiscard]] Figure field(std::string_view name) const {
    return frame->at(index, Section::field, name);
  }

  [[nodiscard]] py::dict section(Section wanted) const {
    py::dict figures;
    for (const auto& [column, rows] : frame->series())
      if (column->section == wanted && column->whole())
        figures[to_text(column->name)] = to_python(rows[index]);
    return figures;
  }

  [[nodiscard]] py::dict marks() const {
    py::dict marked;
    for (const auto& [column, rows] : frame->series())
      if (column->section != Section::reading && column->whole() && rows[index].known())
        marked[to_text(column->name)] = marks_of(rows[index]);
    return marked;
  }
};

void bind_row(py::module_& module) {
  using Self = const FrameRow&;
  py::class_<FrameRow>{module, "Row"}
      .def_property_readonly("kind", [](Self self) { return to_string(self.row().kind); })
      .def_property_readonly("name", [](Self self) { return to_text(self.row().name); })
      .def_property_readonly("cpu_seconds",
                             [](Self self) { return to_python(self.field(columns::cpu_seconds)); })
      .def_property_readonly("joules",
                             [](Self self) { return to_python(self.field(columns::joules)); })
      .def_property_readonly("power_source",
                             [](Self self) { return power_source_of(self.field(columns::joules)); })
      .def_property_readonly("fields", [](Self self) { return self.section(Section::field); })
      .def_property_readonly("counters", [](Self self) { return self.section(Section::counter); })
      .def_property_readonly("values", [](Self self) { return self.section(Section::value); })
      .def_property_readonly("marks", &FrameRow::marks)
      .def("__repr__", [](Self self) {
        return py::str{"<Row {} {!r}: {}>"}.format(
            to_string(self.row().kind), to_text(self.row().name), self.section(Section::field));
      });
}

void bind_frame(py::module_& module) {
  using Self = const std::shared_ptr<Frame>&;
  const auto fixed_row = [](std::size_t index) {
    return [index](Self self) { return FrameRow{self, index}; };
  };
  py::class_<Frame, std::shared_ptr<Frame>>{module, "Frame"}
      .def_property_readonly("time_ns", [](Self self) { return self->tick.time_ns; })
      .def_property_readonly("seconds", [](Self self) { return self->tick.seconds(); })
      .def_property_readonly("data",
                             [](Self self) {
                               const auto* data = std::any_cast<Held>(&self->tick.data);
                               return data != nullptr ? **data : py::none{};
                             })
      .def_property_readonly("rows",
                             [](Self self) {
                               py::list rows;
                               for (auto row = first_target_row; row < self->rows().size(); ++row)
                                 rows.append(FrameRow{self, row});
                               return rows;
                             })
      .def_property_readonly("machine", fixed_row(machine_row))
      .def_property_readonly("targets", fixed_row(targets_row))
      .def_property_readonly("other", fixed_row(other_row))
      .def_property_readonly("idle", fixed_row(idle_row));
}

} // namespace

void bind_results(py::module_& module) {
  bind_row(module);
  bind_frame(module);
  py::class_<Summary>{module, "Summary"}
      .def_readonly("ticks", &Summary::ticks)
      .def_property_readonly(
          "totals", [](const Summary& self) { return std::make_shared<Frame>(self.totals); })
      .def_property_readonly("anomalies", [](const Summary& self) {
        py::dict counts;
        for (std::size_t i = 0; i < anomaly_table.size(); ++i)
          counts[py::cast(anomaly_table[i].name)] = self.anomalies[i];
        return counts;
      });
}

} // namespace ergon::python
