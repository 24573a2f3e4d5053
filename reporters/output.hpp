#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/bus/error.hpp>

#include <filesystem>
#include <memory>

namespace ergon {

/// The reader has gone, as `head` does once it has seen enough.
class ClosedPipe : public FatalError {
public:
  using FatalError::FatalError;
};

/// Where a format's text goes. Unless it is told to batch, a reader sees each tick at once.
class Output {
public:
  /// Creates a file. Throws a UsageError if one is there already, unless `force` is set or it is a
  /// device or a pipe.
  [[nodiscard]] static std::shared_ptr<Output> to_file(const std::filesystem::path& path,
                                                       bool force);

  /// Writes to a descriptor that stays the caller's. Errors call it `name`.
  [[nodiscard]] static std::shared_ptr<Output> to_descriptor(int number, std::string name);

  Output(int number, std::string name, Descriptor owned);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// Writes what is held back, if it can.
  ~Output();

  /// From now on, holds text back until there is much of it. That suits ticks that come as fast as
  /// they can be read, where a system call for each would cost more than all else.
  void batch() { batching_ = true; }

  /// Writes what is held back. A format does so after its summary.
  void flush();

  /// Writes all of the text, waiting for room if need be. Throws FatalError, or ClosedPipe where
  /// the program ignores SIGPIPE.
  void write(std::string_view text);

  [[nodiscard]] bool terminal() const { return terminal_; }

private:
  void write_now(std::string_view text);

  int number_;
  std::string name_;
  Descriptor owned_;
  bool terminal_;
  bool batching_ = false;
  std::string held_;
};

} // namespace ergon
