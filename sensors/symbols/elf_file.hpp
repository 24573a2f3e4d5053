#pragma once

#include <ergon/bus/descriptor.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct Elf;

namespace ergon {

/// A program, a shared library or a debug file. An "address" is one of the file's own, as `nm`
/// prints them: where the code runs, less the load bias. The file is read and never mapped, so
/// that overwriting it cannot crash us.
class ElfFile {
public:
  struct Section {
    std::uint64_t address = 0;
    std::uint64_t entry_size = 0;
    std::string_view bytes; ///< Empty if there is no such section.
  };

  /// Return null for anything that is not ELF.
  [[nodiscard]] static std::shared_ptr<ElfFile> open(Descriptor file);
  [[nodiscard]] static std::shared_ptr<ElfFile> from_memory(std::string image);

  ElfFile() = default;
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  [[nodiscard]] Elf* handle() const { return elf_; }
  [[nodiscard]] const Descriptor& descriptor() const { return file_; }
  [[nodiscard]] int machine() const { return machine_; }
  [[nodiscard]] std::uint64_t entry_point() const { return entry_point_; }

  /// In hexadecimal. Empty if it has none.
  [[nodiscard]] const std::string& build_id() const { return build_id_; }

  /// Returns the address of the code at an offset in the file.
  [[nodiscard]] std::optional<std::uint64_t> address_of(std::uint64_t offset) const;

  [[nodiscard]] Section section(std::string_view name) const;

  /// Returns 0 if there is no such section. Unlike `section`, it does not read the content.
  [[nodiscard]] std::uint64_t address_of_section(std::string_view name) const;

private:
  struct Segment {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t address = 0;
  };

  bool read_headers();
  void read_notes(std::uint64_t offset, std::uint64_t size, bool wide);

  Descriptor file_;
  std::string image_;
  Elf* elf_ = nullptr;
  int machine_ = 0;
  std::uint64_t entry_point_ = 0;
  std::string build_id_;
  std::vector<Segment> code_;
};

[[nodiscard]] std::string hexadecimal(std::string_view bytes);

} // namespace ergon
