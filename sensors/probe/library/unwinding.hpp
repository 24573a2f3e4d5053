#pragma once

// A longjmp leaves functions without their exit hooks, and so does an exception in code from clang.
// What follows tells from the stack pointer which of the open calls are over.

#include <ergon/sensors/probe/library/thread.hpp>
#include <ergon/sensors/probe/scope.h>

namespace ergon::probe {

inline constexpr Address scope_mark = ERGON_SCOPE_MARK;

[[nodiscard]] inline Address word_at(Address address) {
  return *reinterpret_cast<const Address*>(address); // NOLINT(performance-no-int-to-ptr)
}

[[nodiscard]] inline std::uint64_t hook_bit(const Call& call) {
  return std::uint64_t{1} << (call.hook / 4 % 64);
}

/// The usual cases of an entry: `top` made the call itself, or has the function inlined.
[[nodiscard]] [[gnu::always_inline]] inline bool plainly_within(const OpenCall& top,
                                                                const Call& call) {
  if (call.stack == top.call.stack)
    return call.site == top.call.site && (top.hooks & hook_bit(call)) == 0;
#ifdef __x86_64__
  return top.call.stack - call.stack < 4096 && word_at(top.call.stack - 8) == call.site;
#else
  return call.stack < top.call.stack;
#endif
}

/// The usual cases of an exit. Compilers may jump to the hook once the function's frame is gone.
[[nodiscard]] [[gnu::always_inline]] inline bool plainly_ends(const OpenCall* top,
                                                              const Call& call) {
  return top->call.function == call.function &&
         (call.stack <= top->call.stack ||
          (call.hook == call.site && call.stack <= top[-1].call.stack));
}

/// Returns the innermost call that is still open as this function is entered.
[[nodiscard]] OpenCall* caller_of(OpenCall* top, Call call);

/// Returns the innermost call that is still open while code runs with this stack pointer.
[[nodiscard]] OpenCall* open_at(OpenCall* top, Address stack);

/// Returns the call that this exit ends, or null.
[[nodiscard]] OpenCall* ended_by(OpenCall* top, Call call);

[[nodiscard]] bool on_signal_stack();

} // namespace ergon::probe
