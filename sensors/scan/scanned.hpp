#pragma once

#include <ergon/sensors/tasks/procfs.hpp>

#include <chrono>

namespace ergon {

struct Family;

/// A process as the perf and procfs back ends follow it.
struct Scanned : Process {
  using Time = std::chrono::steady_clock::time_point;

  /// A child that ended while it counted in rows of its own.
  struct Departure {
    Accounts rows;
    std::vector<std::shared_ptr<Family>> families;
    double most_cpu_ns = 0; ///< What it can have used since it was last read.
  };

  ProcessStatus status; ///< As last read, with the CPU clock's finer time.
  Descriptor status_file;
  Scanned* parent = nullptr;
  bool io_known = false;

  // When to look at it.
  Time born;
  Time read_at;
  Time next_check;
  double cpu_ns_at_check = 0;
  std::optional<int> last_pid_at_status;
  bool watched = false;      ///< It counts in some row, or its parent or a child does.
  bool status_due = false;   ///< Something has happened that only its status can explain.
  bool moved = false;        ///< Its CPU clock moved in this read.
  bool fresh_status = false; ///< Its status was read in this read.
  bool newborn = false;      ///< It was first seen in this read.
  bool gone = false;

  // What is credited of it, and what is to be.
  usage::Amounts credited_own{};
  usage::Amounts credited_reaped{};

  /// What was credited of children that are gone, and will reappear in `status.reaped`.
  usage::Amounts debt{};
  int debt_reads_left = 0;
  std::vector<Departure> departures;

  /// The perf counters that count it: those opened on it, and those that it inherited.
  std::vector<std::shared_ptr<Family>> families;
  bool covered = false; ///< Its families match its rows.
};

} // namespace ergon
