#pragma once

#include <ergon/app/python/ergon/interpreter.hpp>
#include <ergon/ergon.hpp>

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

namespace ergon::python {

using namespace py::literals;
using Names = std::vector<std::string>;
using Path = std::filesystem::path;

void bind_results(py::module_& module);
void bind_monitors(py::module_& module);
void bind_regions(py::module_& module);

/// None if unknown.
[[nodiscard]] py::object to_python(Figure figure);
[[nodiscard]] py::object power_source_of(Figure figure);
[[nodiscard]] py::list marks_of(Figure figure);

/// Bytes that are not UTF-8 become escapes, as in the names of files.
[[nodiscard]] py::object to_text(const std::string& bytes);

[[nodiscard]] std::chrono::nanoseconds from_seconds(double seconds);
[[nodiscard]] MeterSettings meter_settings(std::string backend, std::optional<double> tdp,
                                           Names meters, Path sysfs);
[[nodiscard]] PowerSettings power_settings(std::string formula, const std::optional<Path>& model);

/// Passes notices to a Python function, or to nothing for None.
[[nodiscard]] std::function<void(const std::string&)> notice_callback(py::object function);

} // namespace ergon::python
