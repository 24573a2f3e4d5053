#include <ergon/sensors/call_traces/spill_file.hpp>

#include <ergon/bus/error.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <fcntl.h>

// A record is four numbers without their leading zero bytes, after two bytes that give their sizes.
// Unlike LEB128, that takes no branch.

namespace ergon::traces {

namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t block_records = 4096;
constexpr std::size_t most_packed_bytes = 2 + 4 * sizeof(std::uint64_t);

/// /tmp is often in memory.
std::string spill_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

[[noreturn]] void fail_to_spill() {
  const int cause = errno;
  throw Error{with_errno("cannot sort the trace in " + spill_folder(), cause) +
              "; set TMPDIR to a folder with room"};
}

char* pack(const CallRecord& record, std::int64_t previous_ns, char* out) {
  char* head = std::exchange(out, out + 2);
  unsigned sizes = 0;
  const auto put = [&](std::uint64_t number, int place) {
    const auto size = static_cast<unsigned>(71 - std::countl_zero(number | 1)) / 8;
    std::memcpy(out, &number, sizeof number);
    out += size;
    sizes |= (size - 1) << 3 * place;
  };
  put(static_cast<std::uint64_t>(record.ts - previous_ns), 0);
  put(static_cast<std::uint64_t>(record.amount), 1);
  put(record.what, 2);
  put(record.track, 3);
  sizes |= static_cast<unsigned>(record.type) << 12;
  std::memcpy(head, &sizes, 2);
  return out;
}

CallRecord unpack(const char*& in, std::int64_t previous_ns) {
  std::uint16_t sizes = 0;
  std::memcpy(&sizes, std::exchange(in, in + 2), 2);
  const auto take = [&](int place) {
    const int size = (sizes >> 3 * place & 7) + 1;
    std::uint64_t number = 0;
    std::memcpy(&number, std::exchange(in, in + size), sizeof number);
    return number & ~std::uint64_t{0} >> (64 - 8 * size);
  };
  return {previous_ns + static_cast<std::int64_t>(take(0)), static_cast<std::int64_t>(take(1)),
          static_cast<std::uint32_t>(take(2)), static_cast<std::uint32_t>(take(3)),
          static_cast<CallRecord::Type>(sizes >> 12)};
}

} // namespace

void SpillFile::write(std::span<const CallRecord> records) {
  if (!file_) {
    auto name = spill_folder() + "/ergon-XXXXXX";
    file_ = Descriptor{::mkostemp(name.data(), O_CLOEXEC)};
    if (!file_)
      fail_to_spill();
    ::unlink(name.c_str());
    bytes_.resize(block_records * most_packed_bytes);
  }
  while (!records.empty()) {
    const auto block = records.first(std::min(block_records, records.size()));
    records = records.subspan(block.size());
    char* end = bytes_.data();
    for (std::int64_t previous_ns = 0; const auto& record : block)
      end = pack(record, std::exchange(previous_ns, record.ts), end);
    for (const char* next = bytes_.data(); next < end;) {
      const auto size = ::write(file_.number(), next, static_cast<std::size_t>(end - next));
      if (size < 0)
        fail_to_spill();
      next += size;
    }
    ends_.push_back(ends_.back() + (end - bytes_.data()));
  }
}

void SpillFile::read(std::size_t block, std::vector<CallRecord>& records) {
  const auto size = ends_[block + 1] - ends_[block];
  if (::pread(file_.number(), bytes_.data(), static_cast<std::size_t>(size), ends_[block]) != size)
    fail_to_spill();
  records.resize(block_records);
  auto record = records.begin();
  std::int64_t previous_ns = 0;
  for (const char* in = bytes_.data(); in < bytes_.data() + size; previous_ns = record++->ts)
    *record = unpack(in, previous_ns);
  records.erase(record, records.end());
}

} // namespace ergon::traces
