#pragma once

#include <ergon/formulas/learning/weights.hpp>

#include <map>
#include <optional>

namespace ergon {

/// The devices whose power follows the CPUs' activity, and so can be learned. The first that a
/// machine meters is its main one.
inline constexpr auto learnable_devices =
    std::to_array<std::string_view>({"package", "psys", "wall", "battery", "dram"});

/// What a device draws at rest and at most, where that is known.
struct PowerRange {
  std::optional<double> idle_watts;
  std::optional<double> max_watts;

  bool operator==(const PowerRange&) const = default;
};

/// Watts by powers of one core's cycles per second, from the power 0 up.
using Polynomial = std::vector<double>;

struct CyclesModel {
  std::string cycles_event = "cycles";
  std::string reference_event = "CPU_CLK_UNHALTED:REF_P";
  double reference_multiplier = 1; ///< The multiplier at which both events count alike.
  std::map<double, Polynomial> by_multiplier;

  bool operator==(const CyclesModel&) const = default;
};

struct DiskPiece {
  double watts = 0;
  double joules_per_byte = 0;

  bool operator==(const DiskPiece&) const = default;
};

/// Each piece holds from its key, in bytes per second, up to the next.
using DiskCurve = std::map<double, DiskPiece>;

struct DiskModel {
  double idle_watts = 0;
  DiskCurve read;
  DiskCurve write;

  bool operator==(const DiskModel&) const = default;
};

/// The coefficients of the power formulas, as a model file holds them. See docs/models.md.
struct Model {
  std::string formula = "auto";
  std::string description;
  PowerRange range;
  std::optional<double> tdp_watts;
  double tdp_factor = 0.7;
  std::optional<double> hardware_threads;
  std::map<double, double> volts_by_mhz;
  std::map<std::string, double> joules_per_event;
  std::optional<CyclesModel> cycles;
  std::map<std::string, Weights> learned; ///< By device.
  std::optional<DiskModel> disk;

  bool operator==(const Model&) const = default;
};

/// Throws a UsageError that names `origin`, the key or line at fault, and what it should hold.
[[nodiscard]] Model parse_model(std::string_view text, std::string_view origin);

/// Returns a text that `parse_model` turns back into the same model.
[[nodiscard]] std::string to_text(const Model& model);

} // namespace ergon
