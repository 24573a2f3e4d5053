#pragma once

#include <ergon/reporters/output.hpp>
#include <ergon/reporters/reports/thread_summary.hpp>

namespace ergon {

void write_threads_table(const ThreadSummary& summary, Output& output);

/// These two give a line to each application and then to each thread, with the same fields.
void write_threads_json(const ThreadSummary& summary, Output& output);
void write_threads_csv(const ThreadSummary& summary, Output& output);

} // namespace ergon
