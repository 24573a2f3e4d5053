#pragma once

#include <ergon/sensors/containers/runtimes.hpp>

namespace ergon {

/// Reads the Docker API's list of containers, and returns that with this id, or all for an empty
/// one. Throws an Error if the text is no such list.
[[nodiscard]] std::vector<ContainerInfo> containers_in_reply(const std::string& reply,
                                                             const std::string& id);

} // namespace ergon
