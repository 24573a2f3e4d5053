#include <ergon/sensors/samples/process_image.hpp>

#include <ergon/sensors/system/clocks.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/sensors/tasks/procfs.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

const UnwindRule* rule_for(const Place& place) {
  const auto* file = std::get_if<std::shared_ptr<CodeFile>>(&place.code);
  if (file == nullptr || !(*file)->elf || (*file)->elf->machine() != architecture.elf_machine)
    return nullptr;
  auto& table = (*file)->table;
  if (!table)
    table.emplace((*file)->elf);
  return table->rule_at(place.address);
}

std::int64_t unix_start_of(int pid, std::int64_t unix_ns) {
  const auto status =
      parse_process_status(read_file(fmt::format("/proc/{}/stat", pid)).value_or(""));
  timespec up{};
  ::clock_gettime(CLOCK_BOOTTIME, &up);
  const auto start_ticks = status ? static_cast<double>(status->start_ticks) : 0;
  return unix_ns - nanoseconds_of(up) + static_cast<std::int64_t>(start_ticks * clock_tick_ns());
}

} // namespace

void ProcessImage::forked_from(const ProcessImage& parent, std::int64_t unix_ns) {
  space_ = parent.space_;
  root_ = parent.root_;
  loaded_ = parent.loaded_;
  born_ns_ = unix_ns;
}

void ProcessImage::executed(std::int64_t unix_ns) {
  end_generated();
  space_ = {};
  loaded_ = true;
  born_ns_ = unix_ns;
  if (auto root = files_.root_of(pid_))
    root_ = std::move(root);
}

AddressSpace::Source* ProcessImage::add(Mapped mapped) {
  if (!is_jitdump(mapped.path))
    return &space_.add(std::move(mapped));
  if (auto file = files_.open_mapped(pid_, mapped, root_))
    generated()->set_jitdump(std::move(file));
  return nullptr;
}

void ProcessImage::mapped(Mapped mapped) {
  // Whatever is needed later is opened now, since both process and file may soon be gone.
  if (auto* source = add(std::move(mapped)); source != nullptr && !file_of(*source))
    generated();
}

void ProcessImage::load() {
  if (std::exchange(loaded_, true))
    return;
  if (auto root = files_.root_of(pid_))
    root_ = std::move(root);
  const auto unix_ns = nanoseconds_on<std::chrono::system_clock>();
  if (born_ns_ == 0)
    born_ns_ = unix_start_of(pid_, unix_ns);
  constexpr std::size_t most_bytes = 256 << 20;
  std::string maps;
  read_again(open_for_reading(fmt::format("/proc/{}/maps", pid_)), maps, most_bytes);
  // Once the main thread has ended, only the others still show the memory.
  for (const int tid : maps.empty() ? Procfs{"/proc"}.threads(pid_) : std::vector<int>{})
    if (maps.empty())
      read_again(open_for_reading(fmt::format("/proc/{}/maps", tid)), maps, most_bytes);
  for (auto& mapped : parse_maps(maps, unix_ns))
    if (const auto* known = space_.at(mapped.start);
        known == nullptr || known->mapped.inode != mapped.inode ||
        known->mapped.start - known->mapped.offset != mapped.start - mapped.offset ||
        known->mapped.end < mapped.end)
      add(std::move(mapped));
}

const std::shared_ptr<CodeFile>& ProcessImage::file_of(AddressSpace::Source& source) {
  if (!source.file)
    source.file = files_.find(pid_, source.mapped, root_);
  return *source.file;
}

const std::shared_ptr<JitCode>& ProcessImage::generated() {
  if (generated_)
    return generated_;
  if (auto root = files_.root_of(pid_))
    root_ = std::move(root);
  const FileRoot own;
  return generated_ = std::make_shared<JitCode>(pid_, root_ ? *root_ : own, born_ns_);
}

void ProcessImage::end_generated() {
  if (const auto old = std::exchange(generated_, nullptr))
    old->ended = true;
}

Place ProcessImage::place_of(std::uint64_t address) {
  auto* source = space_.at(address);
  if (source == nullptr)
    return {};
  const auto& file = file_of(*source);
  if (!file)
    return {generated(), address};
  const auto offset = address - source->mapped.start + source->mapped.offset;
  return {file, file->elf ? file->elf->address_of(offset).value_or(offset) : 0};
}

void ProcessImage::unwind(Registers registers, const StackCopy& stack, std::vector<Place>& frames) {
  constexpr std::size_t most_frames = 8192;
  const auto& counter = registers[architecture.program_counter()];
  const auto& top = registers[architecture.stack_pointer];
  for (bool interrupted = true; frames.size() < most_frames;) {
    // A return address can lie past the end of the function that made the call.
    auto& place = frames.emplace_back(place_of(interrupted ? counter : counter - 1));
    if (std::holds_alternative<UnknownCode>(place.code))
      return;
    const auto* rule = rule_for(place);
    if (rule != nullptr && rule->outermost)
      return;
    const bool signal = rule != nullptr && rule->signal;
    // A handler returns to the very start of the code that resumes after a signal.
    place.address += signal && !interrupted ? 1 : 0;
    const auto old_top = top;
    if (!(rule != nullptr ? *rule : UnwindRule::by_frame_pointer()).apply(registers, stack))
      break;
    if (rule != nullptr && counter == 0)
      return;
    if (!signal && (top < old_top || (top == old_top && !interrupted)))
      break;
    interrupted = signal;
  }
  frames.emplace_back();
}

} // namespace ergon
