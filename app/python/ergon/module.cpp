#include <ergon/app/python/ergon/binding.hpp>
#include <ergon/bus/spelling.hpp>
#include <ergon/sensors/system/files.hpp>

namespace ergon::python {

py::object to_python(Figure figure) {
  return figure.known() ? py::cast(figure.value) : py::none{};
}

py::object power_source_of(Figure figure) {
  return figure.power_source().empty() ? py::none{} : py::cast(figure.power_source());
}

py::list marks_of(Figure figure) {
  py::list names;
  for (const auto& [mark, name] : mark_names)
    if (figure.has(mark))
      names.append(name);
  return names;
}

py::object to_text(const std::string& bytes) {
  return py::bytes{bytes}.attr("decode")("utf-8", "surrogateescape");
}

std::chrono::nanoseconds from_seconds(double seconds) {
  if (std::isnan(seconds) || seconds < 0 || seconds > 1e9)
    throw UsageError{"a time must be from 0 to 1e9 seconds, not " + std::to_string(seconds)};
  return std::chrono::nanoseconds{std::llround(seconds * 1e9)};
}

MeterSettings meter_settings(std::string backend, std::optional<double> tdp, Names meters,
                             Path sysfs) {
  return {std::move(backend), {.sysfs = std::move(sysfs)}, tdp, std::move(meters)};
}

PowerSettings power_settings(std::string formula, const std::optional<Path>& model) {
  if (!model)
    return {std::move(formula)};
  const auto name = printable(model->string());
  const auto text = read_file(*model);
  if (!text)
    throw UsageError{with_errno("cannot read the model " + name, errno)};
  return {std::move(formula), parse_model(*text, name)};
}

std::function<void(const std::string&)> notice_callback(py::object function) {
  if (function.is_none())
    return {};
  return [held = hold(std::move(function))](const std::string& text) {
    with_gil([&] {
      try {
        (*held)(to_text(text));
      } catch (py::error_already_set& error) {
        error.discard_as_unraisable(*held);
      }
    });
  };
}

} // namespace ergon::python

PYBIND11_MODULE(ergon, module) {
  using namespace ergon::python;
  module.doc() = "Says what software costs: CPU time, counters and joules.";
  module.attr("__version__") = ERGON_VERSION;
  const auto& error = py::register_exception<ergon::Error>(module, "Error", PyExc_RuntimeError);
  py::register_exception<ergon::UsageError>(module, "UsageError", error);
  bind_results(module);
  bind_monitors(module);
  bind_regions(module);
}
