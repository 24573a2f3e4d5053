#pragma once

#include <ergon/sensors/samples/address_space.hpp>
#include <ergon/sensors/samples/harvest.hpp>

namespace ergon {

/// The code that one process runs, kept up to date by the kernel's records so that it outlasts the
/// process. One that was there before those records is read from /proc when it is first needed.
class ProcessImage {
public:
  ProcessImage(int pid, CodeFiles& files) : pid_{pid}, files_{files} {}
  ProcessImage(const ProcessImage&) = delete;
  ProcessImage& operator=(const ProcessImage&) = delete;
  ~ProcessImage() { end_generated(); }

  void forked_from(const ProcessImage& parent, std::int64_t unix_ns);
  void executed(std::int64_t unix_ns);
  void mapped(Mapped mapped);

  /// Reads /proc, unless the records have said it all.
  void load();

  /// Has `load` look again, as it must after records were lost.
  void distrust() { loaded_ = false; }

  /// Adds the frames of a thread, innermost first. If the outermost one is out of reach, the last
  /// is unknown code.
  void unwind(Registers registers, const StackCopy& stack, std::vector<Place>& frames);

  [[nodiscard]] Place place_of(std::uint64_t address);

private:
  AddressSpace::Source* add(Mapped mapped);
  const std::shared_ptr<CodeFile>& file_of(AddressSpace::Source& source);
  const std::shared_ptr<JitCode>& generated();
  void end_generated();

  int pid_;
  CodeFiles& files_;
  AddressSpace space_;
  std::shared_ptr<const FileRoot> root_;
  std::shared_ptr<JitCode> generated_;
  std::int64_t born_ns_ = 0;
  bool loaded_ = false;
};

} // namespace ergon
