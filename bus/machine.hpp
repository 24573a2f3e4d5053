#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ergon {

/// Where the kernel's trees are. Tests and containers point these elsewhere.
struct Roots {
  std::filesystem::path procfs = "/proc";
  std::filesystem::path sysfs = "/sys";
};

/// One hardware thread.
struct Cpu {
  int id = 0;
  int core = 0; ///< Physical cores are numbered from 0 across packages, in the order of their CPUs.
  int package = 0;
};

struct Topology {
  std::vector<Cpu> cpus; ///< Those online, by id.
  int cores = 0;
};

/// What the CPU packages of the whole machine are assumed to draw where no meter says.
struct PowerBudget {
  std::optional<double> idle_watts; ///< A TDP or a power limit says nothing of idle power.
  double max_watts = 0;             ///< With every hardware thread busy.
  std::string origin;               ///< Where the watts come from, for the user to read.
  bool rated = false; ///< The watts are this machine's own rating, not those of similar machines.
};

struct Machine {
  Topology topology;
  std::string cpu_model;
  bool guest = false;
  PowerBudget budget;
};

} // namespace ergon
