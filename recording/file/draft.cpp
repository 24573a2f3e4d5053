#include <ergon/recording/file/draft.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <fcntl.h>

namespace ergon::recording {

void check_destination(const std::filesystem::path& destination, bool force) {
  const auto name = printable(destination.native());
  std::error_code ignored;
  const auto found = status(destination, ignored);
  if (destination == "-" || !destination.has_filename() ||
      (exists(found) && !is_regular_file(found)))
    throw UsageError{"a recording needs a regular file, and '" + name + "' is none"};
  if (exists(found) && !force)
    throw UsageError{name + " exists; give --force to replace it"};
}

Draft::Draft(const std::filesystem::path& destination, bool force)
    : name_{printable(destination.native())}, force_{force} {
  check_destination(destination, force);
  std::error_code error;
  destination_ = weakly_canonical(absolute(destination), error);
  if (error)
    throw Error{with_errno("cannot write " + name_, error.value())};
  auto pattern = (destination_.parent_path() / ".ergon-XXXXXX").native();
  file_ = Descriptor{::mkostemp(pattern.data(), O_CLOEXEC)};
  if (!file_)
    throw Error{with_errno("cannot write " + name_, errno)};
  path_ = pattern;
}

Draft::~Draft() {
  if (!published())
    ::unlink(path_.c_str());
}

void Draft::publish() {
  check_destination(destination_, force_);
  if (::rename(path_.c_str(), destination_.c_str()) != 0)
    throw Error{with_errno("cannot write " + name_, errno)};
  path_ = destination_;
  // SQLite would apply an older file's log to this one.
  for (const auto* suffix : {"-wal", "-shm", "-journal"})
    ::unlink((path_.native() + suffix).c_str());
}

void Draft::reserve(std::int64_t size) {
  if (size <= reserved_)
    return;
  if (const int cause = ::posix_fallocate(file_.number(), reserved_, size - reserved_))
    throw Error{with_errno("cannot write " + name_, cause)};
  reserved_ = size;
}

} // namespace ergon::recording
