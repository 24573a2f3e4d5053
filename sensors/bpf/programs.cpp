#include <ergon/sensors/bpf/programs.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/sched/sched_source.hpp>

#include "accounting.skel.h"

#include <algorithm>
#include <atomic>
#include <bpf/bpf.h>
#include <cstring>
#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>

namespace ergon {

namespace {

[[noreturn]] void refuse(std::string_view step, int error_number) {
  if (error_number == EPERM)
    throw Error{"the bpf back end is not permitted: it needs root, or CAP_BPF and CAP_PERFMON that "
                "it inherits; run with sudo, or see `ergon doctor`"};
  if (error_number == EMFILE || error_number == ENFILE || error_number == ENOMEM)
    throw Error{with_errno(fmt::format("the bpf back end cannot {}", step), error_number)};
  throw Error{
      with_errno(fmt::format("the bpf back end needs Linux 5.15 or later with BTF, and this "
                             "kernel refuses to {}",
                             step),
                 error_number)};
}

void check_step(int result, std::string_view step) {
  if (result < 0)
    refuse(step, errno);
}

/// libbpf prints to stderr unless it is told not to, and a library of ours prints nothing.
accounting_bpf* open_quietly() {
  if (::secure_getenv("ERGON_BPF_LOG") == nullptr)
    libbpf_set_print(nullptr);
  // Reading the kernel's BTF takes a while, so find out first whether it could lead anywhere.
  const Descriptor trial{bpf_map_create(BPF_MAP_TYPE_QUEUE, nullptr, 0, 4, 1, nullptr)};
  if (!trial)
    refuse("make a map", errno);
  // libbpf takes a want of descriptors for a feature that the kernel lacks, and remembers that.
  std::array<Descriptor, 24> room;
  for (auto& spare : room)
    spare = Descriptor{::fcntl(trial.number(), F_DUPFD_CLOEXEC, 0)};
  if (!room.back())
    refuse("hold its programs", errno);
  auto* skeleton = accounting_bpf__open();
  if (skeleton == nullptr)
    refuse("open the programs", errno);
  return skeleton;
}

template <class Element>
auto map_memory(const bpf_map* map) {
  const auto size = std::size_t{bpf_map__value_size(map)} * bpf_map__max_entries(map);
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
  if (memory == MAP_FAILED)
    refuse("share a map's memory", errno);
  return std::unique_ptr<Element, std::function<void(Element*)>>{
      static_cast<Element*>(memory), [size](Element* start) { ::munmap(start, size); }};
}

int run_program(const bpf_program* program, std::optional<std::size_t> cpu) {
  bpf_test_run_opts options{.sz = sizeof options};
  options.flags = cpu ? BPF_F_TEST_RUN_ON_CPU : 0;
  options.cpu = static_cast<std::uint32_t>(cpu.value_or(0));
  return bpf_prog_test_run_opts(bpf_program__fd(program), &options);
}

} // namespace

Programs::Programs(const CountingSetup& setup, const CounterPlan& plan)
    : plan_{plan}, source_{*setup.source}, skeleton_{open_quietly(), accounting_bpf__destroy},
      ring_{nullptr, ring_buffer__free} {
  choose_sizes(setup, plan);
  prepare_sched_programs(object(), setup.sched_programs);
  load();
  for (const auto& cpu : setup.topology.cpus)
    if (lanes_ > 1 && static_cast<std::size_t>(cpu.id) < cpus_)
      cpu_states_.get()[cpu.id].lane = static_cast<std::uint32_t>(cpu.core);
  counters_.resize(cpus_);
  for (std::size_t cpu = 0; cpu < cpus_; ++cpu)
    open_counters(cpu);
  attach();
}

Programs::~Programs() = default;

void Programs::choose_sizes(const CountingSetup& setup, const CounterPlan& plan) {
  const int cpus = libbpf_num_possible_cpus();
  check_step(cpus, "list its CPUs");
  cpus_ = static_cast<std::size_t>(cpus);
  for (std::size_t event = 0; event < setup.events.size(); ++event) {
    const auto fields = setup.events[event].usage;
    if (fields[usage::read_bytes] || fields[usage::write_bytes])
      usage_columns_ = USAGE_FIELDS;
    if (plan.counts(event))
      counted_.push_back(event);
  }
  if (counted_.size() > MOST_COUNTERS)
    throw Error{fmt::format("the bpf back end counts at most {} events", int{MOST_COUNTERS})};
  lanes_ = setup.per_core ? static_cast<std::size_t>(setup.topology.cores) : 1;
  constexpr std::size_t budget_bytes = 128 << 20;
  constexpr std::size_t fewest_slots = 8192;
  slots_ = std::clamp<std::size_t>(budget_bytes / (lanes_ * columns() * sizeof(std::int64_t)),
                                   fewest_slots, MOST_SLOTS);
}

void Programs::load() {
  const auto narrow = [](std::size_t number) { return static_cast<std::uint32_t>(number); };
  auto& constants = *skeleton_->rodata;
  timespec jiffy{};
  ::clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
  constants.jiffy_ns = static_cast<std::uint64_t>(jiffy.tv_nsec);
  constants.usage_columns = narrow(usage_columns_);
  constants.counters = narrow(counted_.size());
  constants.lanes = narrow(lanes_);
  constants.cpus = narrow(cpus_);
  const auto& maps = skeleton_->maps;
  bpf_map__set_max_entries(maps.cpu_states, narrow(cpus_));
  bpf_map__set_max_entries(maps.perf_counters, narrow(cpus_ * counted_.size() + 1));
  bpf_map__set_max_entries(maps.counts, narrow(slots_ * lanes_));
  bpf_map__set_value_size(maps.counts, narrow(columns() * sizeof(std::int64_t)));
  check_step(accounting_bpf__load(skeleton_.get()), "load the programs");
  // libbpf has read, and freed, several megabytes of the kernel's types.
  ::malloc_trim(0);
  cpu_states_ = map_memory<cpu_state>(maps.cpu_states);
  counts_ = map_memory<std::int64_t>(maps.counts);
  auto& shared = *skeleton_->bss;
  // Tickets start at 1, so that every image is newer than none.
  shared.free_head = shared.free_tail = 1;
  for (std::size_t number = FIRST_FREE_SLOT; number < slots_; ++number)
    shared.free_numbers[shared.free_tail++] = static_cast<Number>(number);
}

void Programs::open_counters(std::size_t cpu) {
  const int map = bpf_map__fd(skeleton_->maps.perf_counters);
  const std::atomic_ref stopped{cpu_states_.get()[cpu].counters_stopped};
  stopped = 0;
  for (const auto& [event, encoding, group] : plan_.counters()) {
    if (!encoding.covers(static_cast<int>(cpu)))
      continue;
    const int handle = source_.open(encoding.attributes, -1, static_cast<int>(cpu), -1);
    if (handle < 0) {
      if (handle == -ENODEV)
        stopped = 1;
      else
        open_error_ = -handle;
      continue;
    }
    counters_[cpu].emplace_back(handle);
    const auto counter = std::ranges::find(counted_, event) - counted_.begin();
    const auto key = static_cast<std::uint32_t>(static_cast<std::size_t>(counter) * cpus_ + cpu);
    check_step(bpf_map_update_elem(map, &key, &handle, 0), "take a counter");
  }
}

// The kernel ends a CPU's counters for good when it goes offline, as all but one do in a suspend.
void Programs::reopen_counters(std::size_t cpu) {
  for (std::size_t counter = 0; counter < counted_.size(); ++counter) {
    const auto key = static_cast<std::uint32_t>(counter * cpus_ + cpu);
    bpf_map_delete_elem(bpf_map__fd(skeleton_->maps.perf_counters), &key);
  }
  counters_[cpu].clear();
  // Finding no counters, the program sets its marks to 0, where the new ones start.
  run_program(skeleton_->progs.flush, cpu);
  open_counters(cpu);
}

void Programs::attach() {
  const auto on_record = [](void* context, void* data, std::size_t size) {
    auto& self = *static_cast<Programs*>(context);
    if (size < sizeof(record))
      return 0;
    const auto* header = static_cast<const record*>(data);
    try {
      (*self.handler_)(*header, {reinterpret_cast<const char*>(header + 1), header->text_size});
    } catch (...) {
      self.handler_failure_ = std::current_exception();
    }
    return 0;
  };
  ring_.reset(ring_buffer__new(descriptor(), on_record, this, nullptr));
  if (!ring_)
    refuse("share the ring of records", errno);
  check_step(run_program(skeleton_->progs.introduce, std::nullopt), "run a program");
  check_step(accounting_bpf__attach(skeleton_.get()), "attach the programs");
}

std::span<std::int64_t> Programs::counts(Number slot) {
  return {counts_.get() + slot * lanes_ * columns(), lanes_ * columns()};
}

std::optional<Programs::Number> Programs::take_number() {
  auto& shared = *skeleton_->bss;
  const std::atomic_ref head{shared.free_head};
  // This may dip into the reserve that the programs leave, but only as one more CPU would.
  if (shared.free_tail <= head.load() + cpus_ + 32)
    return std::nullopt;
  return shared.free_numbers[head.fetch_add(1) % MOST_SLOTS];
}

void Programs::give_back(Number number) {
  std::ranges::fill(counts(number), 0);
  auto& shared = *skeleton_->bss;
  shared.free_numbers[shared.free_tail % MOST_SLOTS] = number;
  std::atomic_ref{shared.free_tail}.fetch_add(1);
}

void Programs::point(Number image, Number slot) {
  std::atomic_ref{skeleton_->bss->slot_of_image[image]}.store(slot, std::memory_order_release);
}

void Programs::count_machine(bool counted) {
  point(SLOT_NOWHERE, counted ? SLOT_OTHER : SLOT_NOWHERE);
  skeleton_->bss->idle_slot = counted ? SLOT_IDLE : SLOT_NOWHERE;
}

void Programs::flush(bool moved) {
  // Where switches go unseen, a CPU that seems to run a bystander may be running a target.
  const auto now = std::chrono::steady_clock::now();
  // Our own CPU runs us, and we change slots only when something has moved.
  const auto own_cpu = moved ? cpus_ : static_cast<std::size_t>(::sched_getcpu());
  moved = moved || skeleton_->bss->switches_unseen != 0 || now >= next_full_flush_;
  if (moved)
    next_full_flush_ = now + std::chrono::milliseconds{900};
  bool reopened = false;
  for (std::size_t cpu = 0; cpu < cpus_; ++cpu) {
    auto& state = cpu_states_.get()[cpu];
    const auto current = std::atomic_ref{state.current}.load();
    const auto slot = static_cast<Number>(current);
    // A CPU that has not switched since the programs were attached may be busy too.
    const bool busy = current == 0 || std::atomic_ref{state.running}.load() != 0;
    // It fails for a CPU that is offline, which has nothing to credit.
    if (busy && (slot != SLOT_NOWHERE || (moved && cpu != own_cpu)))
      run_program(skeleton_->progs.flush, cpu);
    if (current != 0 && now >= next_reopening_ &&
        std::atomic_ref{state.counters_stopped}.load() != 0) {
      reopen_counters(cpu);
      reopened = true;
    }
  }
  if (reopened)
    next_reopening_ = now + std::chrono::milliseconds{900};
}

void Programs::drain(const RecordHandler& handle) {
  handler_ = &handle;
  ring_buffer__consume(ring_.get());
  if (handler_failure_)
    std::rethrow_exception(std::exchange(handler_failure_, {}));
}

std::vector<record> Programs::survey() {
  const Descriptor iterator{bpf_iter_create(bpf_link__fd(skeleton_->links.survey))};
  if (!iterator)
    refuse("list its processes", errno);
  std::string bytes;
  std::array<char, 32768> block;
  for (;;) {
    const auto size = ::read(iterator.number(), block.data(), block.size());
    if (size == 0)
      break;
    if (size < 0 && errno != EAGAIN && errno != EINTR)
      refuse("list its processes", errno);
    bytes.append(block.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  }
  std::vector<record> found(bytes.size() / sizeof(record));
  std::memcpy(found.data(), bytes.data(), found.size() * sizeof(record));
  return found;
}

bpf_object* Programs::object() const {
  return skeleton_->obj;
}

int Programs::descriptor() const {
  return bpf_map__fd(skeleton_->maps.records);
}

std::uint64_t Programs::take_stretches_missed() {
  return std::atomic_ref{skeleton_->bss->stretches_missed}.exchange(0);
}

std::uint64_t Programs::records_lost() const {
  return std::atomic_ref{skeleton_->bss->records_lost}.load();
}

} // namespace ergon
