#pragma once

#include <cstddef>
#include <memory>
#include <sys/mman.h>

namespace ergon {

struct Unmapper {
  std::size_t bytes = 0;

  void operator()(void* start) const { ::munmap(start, bytes); }
};

template <class Element>
using SharedMemory = std::unique_ptr<Element, Unmapper>;

/// Maps the memory behind a descriptor. On failure the result is empty and errno says why.
template <class Element>
[[nodiscard]] SharedMemory<Element> share_memory(int descriptor, std::size_t bytes) {
  void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return {start == MAP_FAILED ? nullptr : static_cast<Element*>(start), {bytes}};
}

} // namespace ergon
