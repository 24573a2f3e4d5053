#include <ergon/tests/support/process.hpp>

#include <ergon/bus/error.hpp>

#include <array>
#include <csignal>
#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ergon::test {

namespace {

std::string public_copy(const std::filesystem::path& built) {
  static const Scratch folder;
  const auto copy = folder.path() / built.filename();
  std::filesystem::copy_file(built, copy, std::filesystem::copy_options::skip_existing);
  return copy;
}

void redirect(int descriptor, const std::filesystem::path& file) {
  ::dup2(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), descriptor);
}

void await_text(const std::function<std::string()>& read, std::string_view text,
                const Started& program) {
  if (!eventually([&] { return read().find(text) != std::string::npos; }))
    throw Error{"never saw '" + std::string{text} + "' in: " + program.out() + program.err()};
}

} // namespace

void become_ordinary() {
  constexpr uid_t nobody = 65534;
  if (::geteuid() == 0 &&
      (::setgroups(0, nullptr) != 0 || ::setgid(nobody) != 0 || ::setuid(nobody) != 0))
    ::_exit(125);
  ::prctl(PR_SET_DUMPABLE, 1);
}

double Outcome::cpu_seconds() const {
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

Started::Started(const Words& command, User user, const std::function<void()>& prepare) {
  std::vector<char*> pointers;
  for (const auto& word : command)
    pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  const auto out_file = files_.write("out", "");
  const auto err_file = files_.write("err", "");
  std::array<int, 2> input{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input.data()) != 0)
    throw Error{with_errno("socketpair", errno)};
  pid_ = ::fork();
  if (pid_ < 0)
    throw Error{with_errno("fork", errno)};
  if (pid_ == 0) {
    ::setpgid(0, 0);
    ::dup2(input[0], STDIN_FILENO);
    redirect(STDOUT_FILENO, out_file);
    redirect(STDERR_FILENO, err_file);
    if (prepare)
      prepare();
    if (user == User::ordinary)
      become_ordinary();
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::execvp(pointers[0], pointers.data());
    ::_exit(127);
  }
  ::setpgid(pid_, pid_);
  ::close(input[0]);
  input_ = input[1];
}

Started::~Started() {
  if (finished_)
    return;
  ::kill(-pid_, SIGKILL);
  finish();
}

std::string Started::out() const {
  return content_of(files_.path() / "out");
}

std::string Started::err() const {
  return content_of(files_.path() / "err");
}

void Started::await_out(std::string_view text) const {
  await_text([this] { return out(); }, text, *this);
}

void Started::await_err(std::string_view text) const {
  await_text([this] { return err(); }, text, *this);
}

void Started::send(std::string_view text) const {
  ::send(input_, text.data(), text.size(), MSG_NOSIGNAL);
}

void Started::signal(int number) const {
  ::kill(pid_, number);
}

Outcome Started::finish() {
  ::close(input_);
  Outcome outcome;
  int status = 0;
  ::wait4(pid_, &status, 0, &outcome.used);
  finished_ = true;
  outcome.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  outcome.out = out();
  outcome.err = err();
  return outcome;
}

Outcome run(const Words& command, User user) {
  return Started{command, user}.finish();
}

double cpu_seconds_of(int pid) {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &time) != 0)
    throw std::runtime_error{"a measured process has ended early"};
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

std::string ergon_program() {
  public_copy(binary_dir() / "libergon-probe.so");
  return public_copy(binary_dir() / "ergon");
}

std::string workload_program() {
  return public_copy(binary_dir() / "tests/bin/workload");
}

Words ergon_with(const Words& arguments) {
  return Words{ergon_program()} + arguments;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

} // namespace ergon::test
