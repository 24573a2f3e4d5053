#include <ergon/sensors/system/privilege.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/system/perf_event.hpp>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

namespace ergon {

namespace {

/// Debian's perf_event_paranoid 3 asks for one or the other, depending on the kernel's version.
constexpr std::uint64_t perf_capabilities = 1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN;

/// Set once, before there are threads.
std::uint64_t kept_capabilities = 0;

std::uint64_t permitted_capabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  ::syscall(SYS_capget, &header, sets.data());
  return std::uint64_t{sets[1].permitted} << 32 | sets[0].permitted;
}

/// Changes this thread alone. Nothing is left to inherit, which empties the ambient set too.
bool set_capabilities(std::uint64_t permitted, std::uint64_t effective) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  const auto half = [&](int shift) {
    return __user_cap_data_struct{static_cast<std::uint32_t>(effective >> shift),
                                  static_cast<std::uint32_t>(permitted >> shift), 0};
  };
  const std::array sets{half(0), half(32)};
  return ::syscall(SYS_capset, &header, sets.data()) == 0;
}

/// The kernel empties the ambient set for a file with privileges, so these are the caller's own.
bool has_ambient_capabilities() {
  for (int capability = 0; capability <= CAP_LAST_CAP; ++capability)
    if (::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, capability, 0, 0) == 1)
      return true;
  return false;
}

bool perf_is_closed() {
  perf_event_attr nothing{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
  nothing.disabled = nothing.exclude_kernel = nothing.exclude_hv = 1;
  return !open_perf_event(nothing, 0, -1, -1) && errno == EACCES;
}

void require_given_up(bool done) {
  if (!done)
    throw Error{with_errno("cannot give up the privileges of the program's file", errno)};
}

} // namespace

bool has_borrowed_rights() {
  return ::getauxval(AT_SECURE) != 0;
}

void give_up_file_privileges() {
  if (!has_borrowed_rights() || has_ambient_capabilities())
    return;
  const auto group = ::getgid();
  const auto user = ::getuid();
  require_given_up(::setresgid(group, group, group) == 0 && ::setresuid(user, user, user) == 0);
  if (user == 0)
    return;
  const auto useful = permitted_capabilities() & perf_capabilities;
  require_given_up(set_capabilities(useful, 0));
  kept_capabilities = perf_is_closed() ? useful : 0;
  require_given_up(set_capabilities(kept_capabilities, 0));
  // Counters can open on a command before its exec only if this is set. The kernel still lets
  // nobody trace a process that is permitted more than they are.
  ::prctl(PR_SET_DUMPABLE, 1);
}

bool with_perf_capabilities(const std::function<void()>& action) {
  if (kept_capabilities == 0 || !set_capabilities(kept_capabilities, kept_capabilities))
    return false;
  const struct Lowered {
    ~Lowered() {
      if (!set_capabilities(kept_capabilities, 0))
        std::abort();
    }
  } afterwards;
  action();
  return true;
}

void keep_capabilities_from_commands() {
  ::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
}

} // namespace ergon
