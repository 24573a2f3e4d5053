#pragma once

#include <ergon/bus/descriptor.hpp>

#include <string>
#include <string_view>

namespace ergon {

/// Listens for TCP on [HOST:]PORT, without blocking. With no host, only loopback can connect.
/// `option` is what the user typed before the address, for the UsageError. The new socket may
/// take the port of the listener `replaced`, which is about to be closed.
[[nodiscard]] Descriptor listen_on(std::string_view address, std::string_view option,
                                   int replaced = -1);

/// The port that a socket is bound to, which the kernel chooses if it was given as 0.
[[nodiscard]] int port_of(const Descriptor& socket);

/// Turns on a switch such as SO_KEEPALIVE.
void set_socket_option(const Descriptor& socket, int option);

} // namespace ergon
