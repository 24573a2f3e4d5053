#include <ergon/sensors/probe/library/unwinding.hpp>

namespace ergon::probe {

namespace {

constexpr Address largest_frame = 64 << 10;

bool is_thread(const OpenCall* open) {
  return open == this_thread.workspace->calls.data();
}

stack_t signal_stack() {
  stack_t stack{};
  ::syscall(SYS_sigaltstack, nullptr, &stack);
  return stack;
}

/// Returns the calls without those whose frames lie below `limit`. A signal handler's own stack may
/// lie anywhere, and says nothing of the calls that it has interrupted.
OpenCall* without_below(OpenCall* top, Address limit) {
  const auto other = signal_stack();
  const bool in_handler = (other.ss_flags & SS_ONSTACK) != 0;
  for (; !is_thread(top); --top) {
    const bool handlers = top->call.stack - reinterpret_cast<Address>(other.ss_sp) < other.ss_size;
    if (handlers == in_handler ? top->call.stack >= limit : in_handler)
      break;
  }
  return top;
}

/// Returns where the function's frame ends, or some lower address within that frame.
Address frame_end(const Call& call) {
#ifdef __x86_64__
  for (Address at = call.stack; at < call.stack + largest_frame; at += 8)
    if (word_at(at) == call.site)
      return at + 8;
#endif
  return call.stack + 1;
}

} // namespace

bool on_signal_stack() {
  return (signal_stack().ss_flags & SS_ONSTACK) != 0;
}

OpenCall* open_at(OpenCall* top, Address stack) {
  return top->call.stack >= stack ? top : without_below(top, stack);
}

OpenCall* caller_of(OpenCall* top, Call call) {
  if (is_thread(top))
    return top;
  const auto end = frame_end(call);
  if (end <= top->call.stack && top->call.stack - end < largest_frame)
    return top;
  // Calls with this site, within this frame, are the hosts of a function that is inlined.
  OpenCall* host = nullptr;
  for (auto* open = top; open->call.stack < end; --open) {
    if (open->call.site != call.site || open->call.stack < call.stack)
      continue;
    // No function is inlined into itself at one place, so that call is an earlier one.
    if (open->call.hook == call.hook)
      return open - 1;
    host = host != nullptr ? host : open;
  }
  return host != nullptr ? host : without_below(top, end);
}

OpenCall* ended_by(OpenCall* top, Call call) {
  // Of a recursive function's calls it is the outermost one that the stack has come back to.
  const Address reached = call.hook == call.site ? call.stack - 1 : call.stack;
  OpenCall* found = nullptr;
  for (auto* open = top; !is_thread(open); --open) {
    if (found != nullptr && open->call.stack > reached)
      break;
    if (open->call.function == call.function &&
        (found == nullptr || open->call.stack != found->call.stack || call.hook == call.site))
      found = open;
  }
  return found;
}

} // namespace ergon::probe
