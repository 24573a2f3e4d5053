#include <ergon/sensors/probe/arena_server.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/symbols/elf_file.hpp>

#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>

namespace ergon {

namespace {

void require_for_probe(bool done, std::string_view what) {
  if (const int cause = errno; !done)
    throw Error{with_errno("cannot make the call probe's " + std::string{what}, cause)};
}

void send_descriptor(const Descriptor& line, const Descriptor& sent) {
  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  const msghdr message{.msg_iov = &part,
                       .msg_iovlen = 1,
                       .msg_control = control.data(),
                       .msg_controllen = control.size()};
  auto* header = CMSG_FIRSTHDR(&message);
  *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  const int number = sent.number();
  std::memcpy(CMSG_DATA(header), &number, sizeof number);
  ::sendmsg(line.number(), &message, MSG_NOSIGNAL);
}

} // namespace

ArenaServer::ArenaServer()
    : memory_{::memfd_create("ergon-calls", MFD_CLOEXEC | MFD_ALLOW_SEALING)} {
  // Sealed, it cannot be shrunk under us.
  require_for_probe(
      memory_ && ::ftruncate(memory_.number(), sizeof(probe::Arena)) == 0 &&
          ::fcntl(memory_.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0,
      "shared memory, which counts against `ulimit -f`");
  arena_ = share_memory<probe::Arena>(memory_.number(), sizeof(probe::Arena));
  require_for_probe(arena_ != nullptr, "shared memory");
  std::array<char, probe::word_bytes> random{};
  require_for_probe(::getrandom(random.data(), random.size(), 0) == std::ssize(random), "password");
  address_ = hexadecimal({random.data(), random.size()});
  socket_ = Descriptor{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  const auto name = probe::socket_address(address_.data());
  require_for_probe(socket_ &&
                        ::bind(socket_.number(), reinterpret_cast<const sockaddr*>(&name),
                               probe::address_bytes) == 0 &&
                        ::listen(socket_.number(), SOMAXCONN) == 0,
                    "socket");
  worker_.emplace(0, [this](const StopSignal& stop) { serve(stop); });
}

void ArenaServer::hear(Visitor& visitor) {
  std::array<char, probe::word_bytes> said{};
  const auto size = ::recv(visitor.line.number(), said.data(), said.size(), 0);
  if (size < 0 && errno == EAGAIN)
    return;
  if (visitor.served && size > 0)
    failed_ = true;
  // The time that this takes says nothing of where a guess goes wrong.
  int difference = 0;
  for (std::size_t at = 0; at < said.size(); ++at)
    difference |= said[at] ^ address_[probe::word_bytes + at];
  if (visitor.served || difference != 0) {
    visitor.line = {};
    return;
  }
  attached_ = visitor.served = true;
  send_descriptor(visitor.line, memory_);
}

/// Has the kernel mark `Arena::life` when this thread ends. A robust mutex would do that too, but
/// through pointers that lie in the arena, where the program could change them.
void ArenaServer::show_life() {
  arena_->life = static_cast<std::uint32_t>(::gettid());
  held_life_.next = &held_futexes_.list;
  held_futexes_ = {.list = {&held_life_},
                   .futex_offset = reinterpret_cast<std::intptr_t>(&arena_->life) -
                                   reinterpret_cast<std::intptr_t>(&held_life_)};
  ::syscall(SYS_set_robust_list, &held_futexes_, sizeof held_futexes_);
}

void ArenaServer::serve(const StopSignal& stop) {
  if (held_life_.next == nullptr)
    show_life();
  std::vector<pollfd> watched{{stop.descriptor(), POLLIN, 0}, {socket_.number(), POLLIN, 0}};
  for (const auto& visitor : visitors_)
    watched.push_back({visitor.line.number(), POLLIN, 0});
  ::poll(watched.data(), watched.size(), -1);
  receive();
}

void ArenaServer::settle() {
  worker_.reset();
  receive();
}

void ArenaServer::receive() {
  if (Descriptor line{
          ::accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    loaded_ = true;
    visitors_.push_back({std::move(line)});
  }
  for (auto& visitor : visitors_)
    hear(visitor);
  std::erase_if(visitors_, [](const Visitor& visitor) { return !visitor.line; });
  if (constexpr std::size_t most_visitors = 512; visitors_.size() > most_visitors)
    visitors_.pop_front();
}

} // namespace ergon
