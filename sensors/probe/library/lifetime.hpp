#pragma once

namespace ergon::probe {

/// Gives this thread what the hooks need: at its first event, and at its first after a fork.
/// Returns false if its calls are not recorded.
[[nodiscard]] bool prepare_thread();

} // namespace ergon::probe
