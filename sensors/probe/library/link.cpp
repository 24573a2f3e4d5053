#include <ergon/sensors/probe/library/link.hpp>

#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

namespace ergon::probe {

namespace {

constinit std::atomic<std::uint64_t> no_epoch = 0;
constinit std::atomic<std::uint64_t> epochs = 0;
constinit std::array<char, 2 * word_bytes> recorders_address{};
constinit Chunk unread_chunk{};

bool find_address() {
  if (const char* text = ::getenv(address_variable);
      recorders_address[0] == 0 && text != nullptr && std::strlen(text) == recorders_address.size())
    std::memcpy(recorders_address.data(), text, recorders_address.size());
  return recorders_address[0] != 0;
}

/// Returns a connected socket, or -1.
int dial(int flags) {
  const int line = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
  const auto address = socket_address(recorders_address.data());
  if (line >= 0 && ::connect(line, reinterpret_cast<const sockaddr*>(&address), address_bytes) == 0)
    return line;
  ::close(line);
  return -1;
}

Arena* fetch_arena() {
  const int line = find_address() ? dial(0) : -1;
  if (line < 0)
    return nullptr;
  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  int memory = -1;
  ::send(line, &recorders_address[word_bytes], word_bytes, MSG_NOSIGNAL);
  if (::recvmsg(line, &message, MSG_CMSG_CLOEXEC) == 1 && CMSG_FIRSTHDR(&message) != nullptr)
    std::memcpy(&memory, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof memory);
  void* start = ::mmap(nullptr, sizeof(Arena), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  // A second message tells the recorder of the failure.
  if (start == MAP_FAILED)
    ::send(line, &byte, 1, MSG_NOSIGNAL);
  ::close(memory);
  ::close(line);
  if (start == MAP_FAILED)
    return nullptr;
  ::madvise(start, sizeof(Arena), MADV_DONTDUMP);
  return static_cast<Arena*>(start);
}

/// Threads may race here, and then all but one have worked in vain.
bool map_arena() {
  void* page = ::mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED || ::madvise(page, 1, MADV_WIPEONFORK) != 0)
    return false;
  if (auto* none = &no_epoch;
      !recorder.epoch.compare_exchange_strong(none, static_cast<std::atomic<std::uint64_t>*>(page)))
    ::munmap(page, 1);
  auto* arena = fetch_arena();
  if (arena == nullptr)
    return false;
  recorder.rules = arena->rules;
  recorder.plain = recorder.rules.cycle_stamps && !recorder.rules.cpu_time;
  if (Arena* none = nullptr; !recorder.arena.compare_exchange_strong(none, arena))
    ::munmap(arena, sizeof(Arena));
  return true;
}

/// Sends every thread's hooks down the slow path, which then returns at once.
void give_up() {
  recorder.over = true;
  *recorder.epoch = 0;
}

/// Returns the position taken plus 1, or 0 if all are taken. The lowest is the likeliest to be in
/// memory already.
template <std::size_t Words>
std::uint32_t take(std::array<std::atomic<std::uint64_t>, Words>& taken) {
  for (std::uint32_t word = 0; word < Words; ++word)
    for (auto bits = taken[word].load(); bits != UINT64_MAX;)
      if (taken[word].compare_exchange_weak(bits, bits | (bits + 1)))
        return word * 64 + static_cast<std::uint32_t>(std::countr_one(bits)) + 1;
  return 0;
}

/// Sleeps for a while if the word has this value, and returns whether the recorder is still there.
/// Signal handlers can run meanwhile, and need not return.
bool await_recorder(const std::atomic<std::uint32_t>& word, std::uint32_t value) {
  auto& arena = *recorder.arena;
  const int error_number = errno;
  ring(arena);
  sleep_while(word, value, 50);
  errno = error_number;
  if (arena.closed || (arena.life & FUTEX_OWNER_DIED) != 0) {
    count(Count::lost);
    give_up();
  }
  return !recorder.over;
}

/// Returns whether it had to wait.
bool await_allowance(Arena& arena) {
  for (bool waited = false;; waited = true) {
    const auto allowed = arena.chunks_allowed.load();
    if (static_cast<std::int32_t>(allowed - arena.chunks_drawn) > 0)
      return waited;
    arena.sleepers = 1;
    if (!await_recorder(arena.chunks_allowed, allowed))
      return waited;
  }
}

std::uint32_t draw_chunk(Arena& arena) {
  constexpr std::uint32_t chunks_per_ring = 64;
  if (++arena.chunks_drawn % chunks_per_ring == 0)
    ring(arena);
  return take(arena.chunks_taken);
}

} // namespace

constinit Link recorder{.epoch = &no_epoch};
constinit thread_local Thread this_thread;

Shield::Shield() : error_number_{errno}, nested_{this_thread.shielded} {
  if (nested_)
    return;
  sigset_t all;
  sigfillset(&all);
  ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &signals_, _NSIG / 8);
  this_thread.shielded = true;
  epoch_ = this_thread.epoch;
  this_thread.epoch = UINT64_MAX;
  ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

Shield::~Shield() {
  if (nested_)
    return;
  ::pthread_setcancelstate(cancel_state_, nullptr);
  this_thread.epoch = this_thread.workspace != nullptr ? epoch_ : UINT64_MAX;
  this_thread.shielded = false;
  ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals_, nullptr, _NSIG / 8);
  errno = error_number_;
}

void announce() {
  const Shield shield;
  if (find_address())
    ::close(dial(SOCK_NONBLOCK));
}

std::uint64_t attach() {
  if (recorder.arena == nullptr && !map_arena())
    give_up();
  if (recorder.over)
    return 0;
  std::uint64_t none = 0;
  recorder.epoch.load()->compare_exchange_strong(none, ++epochs);
  return *recorder.epoch;
}

void count(Count what, std::uint64_t times) {
  recorder.arena.load()->counts[static_cast<std::size_t>(what)] += times;
}

bool open_stream(Thread& thread) {
  auto& arena = *recorder.arena;
  await_allowance(arena);
  const auto place = take(arena.streams_taken);
  const auto chunk = place != 0 ? draw_chunk(arena) : 0;
  if (chunk == 0)
    return false;
  auto& stream = arena.streams[place - 1];
  pthread_mutexattr_t robust;
  ::pthread_mutexattr_init(&robust);
  ::pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  ::pthread_mutex_init(&stream.life, &robust);
  ::pthread_mutex_lock(&stream.life);
  ::prctl(PR_GET_NAME, stream.name.data());
  stream.pid = ::getpid();
  stream.tid = ::gettid();
  stream.pid_namespace = own_pid_namespace();
  stream.begin_stamp = read_stamp(recorder.rules.cycle_stamps);
  stream.end_stamp = 0;
  stream.first = chunk;
  thread.stream = &stream;
  thread.chunk = &arena.chunks[chunk - 1];
  return true;
}

bool next_chunk(Thread& thread) {
  auto& arena = *recorder.arena;
  for (bool waited = false;; waited = true) {
    waited = (!recorder.over && await_allowance(arena)) || waited;
    {
      const Shield shield;
      if (arena.closed)
        give_up();
      // A signal handler may have forked meanwhile, and then the stream is the parent's.
      if (*recorder.epoch != thread.stream_epoch) {
        unread_chunk.used = 0;
        thread.chunk = &unread_chunk;
        return false;
      }
      if (const auto chunk = draw_chunk(arena); chunk != 0) {
        thread.chunk->next = chunk;
        thread.chunk = &arena.chunks[chunk - 1];
        return waited;
      }
    }
    await_recorder(arena.chunks_allowed, arena.chunks_allowed);
  }
}

Verdict ask(std::uint32_t name) {
  auto& arena = *recorder.arena;
  const auto& verdict = arena.names[name].verdict;
  while (verdict == 0) {
    // If another question takes its place, this one is put again.
    arena.questions[name % arena.questions.size()] = name;
    if (!await_recorder(verdict, 0))
      return Verdict::skip;
  }
  return static_cast<Verdict>(verdict & 3);
}

} // namespace ergon::probe
