#pragma once

#include <ergon/recording/file/reader.hpp>

namespace ergon::recording {

/// Shows the scheduler's events as the table `thread_state`, on this connection alone. Conditions
/// on `ts` choose the blocks that are read, and one on `tid` the events that are tracked.
void add_thread_state_table(const Reader& reader);

} // namespace ergon::recording
