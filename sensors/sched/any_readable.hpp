#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/bus/error.hpp>

#include <cerrno>
#include <sys/epoll.h>

namespace ergon {

/// One descriptor that is readable while any of several is.
class AnyReadable {
public:
  /// A negative descriptor is left out.
  void add(int descriptor) {
    epoll_event event{.events = EPOLLIN};
    if (descriptor >= 0 && ::epoll_ctl(set_.number(), EPOLL_CTL_ADD, descriptor, &event) != 0)
      throw Error{with_errno("cannot wait for the kernel's events", errno)};
  }

  [[nodiscard]] int descriptor() const { return set_.number(); }

private:
  Descriptor set_{::epoll_create1(EPOLL_CLOEXEC)};
};

} // namespace ergon
