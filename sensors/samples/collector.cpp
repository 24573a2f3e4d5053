#include <ergon/sensors/samples/collector.hpp>

#include <ergon/sensors/system/clocks.hpp>

#include <algorithm>
#include <bit>
#include <csignal>
#include <queue>

namespace ergon {

namespace {

/// What a sample starts with, and every other record ends with.
struct Stamp {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::int64_t ts = 0;
  std::uint64_t event_id = 0;
};

Stamp stamp_of(PerfRecord record) {
  return record.header.type == PERF_RECORD_SAMPLE ? record.take<Stamp>() : record.last<Stamp>();
}

bool is_gone(int tid) {
  return ::kill(tid, 0) != 0 && errno == ESRCH;
}

} // namespace

Collector::Collector(const SampleSettings& settings, const Selection& selection,
                     std::span<const int> cpus)
    : events_{settings, selection, cpus},
      want_all_{selection.targets.empty() ||
                std::ranges::count(selection.targets, Kind::machine, &Target::kind) > 0},
      shift_ns_{unix_less_monotonic_ns()} {}

const std::shared_ptr<Collector::Member>& Collector::member(int pid) {
  auto& known = members_[pid];
  if (!known)
    known = std::make_shared<Member>(pid, files_);
  return known;
}

const std::shared_ptr<Collector::Thread>& Collector::thread(int pid, int tid) {
  auto& known = threads_[tid];
  if (known && known->process->pid == pid) [[likely]]
    return known;
  const auto status = procfs_.thread_status(tid);
  return known = std::make_shared<Thread>(Thread{member(pid), status ? status->comm : ""});
}

void Collector::start(std::int64_t at_ns, const std::vector<Placement>& placements,
                      Diagnostics& diagnostics) {
  cut_ns_ = at_ns;
  events_.start(diagnostics);
  place(placements, at_ns, diagnostics);
}

// Whatever a record depends on was written before its time was taken, so none of that is missing.
void Collector::drain(std::int64_t until_ns) {
  struct Next {
    std::int64_t ts = 0;
    PerfRing* ring = nullptr;
    PerfRecord record;

    bool operator<(const Next& other) const { return ts > other.ts; }
  };
  std::priority_queue<Next> oldest;
  const auto look_at = [&](PerfRing& ring) {
    if (const auto record = ring.front(); record && stamp_of(record).ts <= until_ns)
      oldest.push({stamp_of(record).ts, &ring, record});
  };
  for (auto& ring : events_.rings().rings())
    look_at(ring);
  while (!oldest.empty()) {
    const auto next = oldest.top();
    oldest.pop();
    take(next.record);
    next.ring->pop(next.record);
    look_at(*next.ring);
  }
}

void Collector::take(PerfRecord record) {
  const auto stamp = stamp_of(record);
  if (record.header.type == PERF_RECORD_LOST) {
    record.take<std::uint64_t>();
    for (const auto& [pid, process] : members_)
      process->image.distrust();
    return count_lost(lost_announced_ += record.take<std::uint64_t>(), harvest_.remarks);
  }
  switch (record.header.type) {
  case PERF_RECORD_SAMPLE: return take_sample(record);
  case PERF_RECORD_FORK: return take_fork(record, stamp.ts);
  case PERF_RECORD_COMM: return take_name(record, stamp.ts);
  case PERF_RECORD_MMAP2: return take_mapping(record, stamp.ts);
  case PERF_RECORD_EXIT:
    ++threads_ended_;
    if (const auto found = threads_.find(record.take<PerfFamily>().tid); found != threads_.end())
      found->second->exited = true;
    return;
  case PERF_RECORD_THROTTLE:
    harvest_.remarks.count(Anomaly::samples_throttled, 1);
    return harvest_.remarks.notice("the kernel paused sampling; lower the frequency, or raise "
                                   "kernel.perf_event_max_sample_rate");
  default: return;
  }
}

void Collector::count_lost(std::uint64_t all_so_far, Diagnostics& diagnostics) {
  if (all_so_far <= lost_counted_)
    return;
  diagnostics.count(Anomaly::samples_lost, all_so_far - std::exchange(lost_counted_, all_so_far));
  diagnostics.notice("samples were lost, because they came faster than Ergon got to read them; "
                     "lower the frequency or the stack bytes, or give Ergon a higher priority");
}

void Collector::take_sample(PerfRecord record) {
  constexpr std::size_t most_in_tick = 4 << 20;
  const auto stamp = record.take<Stamp>();
  // These are outside our PID namespace, or have just been reaped.
  if (stamp.pid <= 0 || stamp.tid <= 0)
    return;
  const auto& sampled = thread(stamp.pid, stamp.tid);
  if (sampled->origin == 0)
    sampled->origin = events_.origin_of(stamp.event_id);
  if (sampled->process->outsider || sampled->origin != events_.origin_of(stamp.event_id))
    return;
  if (std::max(sampled_.size(), harvest_.places.nodes().size()) >= most_in_tick) {
    harvest_.remarks.count(Anomaly::samples_lost, 1);
    return harvest_.remarks.notice(
        "samples were lost, because one tick cannot hold so many; use a shorter interval");
  }
  frames_.clear();
  for (auto left = record.take<std::uint64_t>(); left > 0; --left)
    if (const auto address = record.take<std::uint64_t>(); address < PERF_CONTEXT_MAX)
      frames_.push_back({KernelCode{}, frames_.empty() ? address : address - 1});
  take_user_frames(record, sampled->process->image);
  if (frames_.empty())
    frames_.emplace_back();
  harvest_.batch.samples.push_back({stamp.ts + shift_ns_, stamp.pid, stamp.tid,
                                    harvest_.places.add(frames_), 1, events_.period_ns()});
  sampled_.push_back(sampled);
}

void Collector::take_user_frames(PerfRecord& record, ProcessImage& image) {
  const auto kind = record.take<std::uint64_t>();
  if (kind == PERF_SAMPLE_REGS_ABI_NONE)
    return;
  // The kernel lists the registers in order of its own numbers.
  Registers listed{};
  Registers registers{};
  for (std::size_t i = 0; i < architecture.perf_numbers.size(); ++i)
    listed[i] = record.take<std::uint64_t>();
  for (std::size_t i = 0; i < architecture.perf_numbers.size(); ++i) {
    constexpr auto mask = architecture.perf_mask();
    const auto before = mask & ((1ULL << architecture.perf_numbers[i]) - 1);
    registers[i] = listed[static_cast<std::size_t>(std::popcount(before))];
  }
  const auto room = record.take_bytes(record.take<std::uint64_t>());
  const StackCopy stack{registers[architecture.stack_pointer],
                        room.substr(0, record.take<std::uint64_t>())};
  image.load();
  image.unwind(registers, kind == PERF_SAMPLE_REGS_ABI_64 ? stack : StackCopy{}, frames_);
}

void Collector::take_fork(PerfRecord record, std::int64_t ts) {
  const auto family = record.take<PerfFamily>();
  if (family.pid <= 0 || family.tid <= 0)
    return;
  const auto creator =
      family.parent_pid > 0 ? thread(family.parent_pid, family.parent_tid) : nullptr;
  if (family.pid == family.tid) {
    auto& child = members_[family.pid] = std::make_shared<Member>(family.pid, files_);
    child->changed_ns = ts;
    child->followed = true;
    if (creator) {
      child->image.forked_from(creator->process->image, ts + shift_ns_);
      // The back ends that look at /proc can miss a short-lived process altogether.
      child->rows = child->heirs = creator->process->heirs;
    }
  }
  threads_[family.tid] = std::make_shared<Thread>(Thread{
      .process = member(family.pid), .name = creator ? creator->name : "", .followed = true});
}

void Collector::take_name(PerfRecord record, std::int64_t ts) {
  const auto pid = record.take<std::int32_t>();
  const auto tid = record.take<std::int32_t>();
  if (pid <= 0 || tid <= 0)
    return;
  auto& named = *thread(pid, tid);
  named.name = record.text();
  if (pid == tid) {
    named.process->changed_ns = ts;
    named.process->outsider = false;
  }
  if ((record.header.misc & PERF_RECORD_MISC_COMM_EXEC) == 0)
    return;
  named.process->image.executed(ts + shift_ns_);
  // Whichever thread made the exec has taken the main one's place.
  named.origin = 0;
  named.exited = named.gone = false;
}

void Collector::take_mapping(PerfRecord record, std::int64_t ts) {
  struct Fields {
    std::int32_t pid, tid;
    std::uint64_t start, size, offset, device, inode, generation, access;
  };
  const auto fields = record.take<Fields>();
  // The system's clock may have been set since the start, and files go by that.
  if (fields.pid > 0)
    member(fields.pid)
        ->image.mapped({fields.start, fields.start + fields.size, fields.offset, fields.inode,
                        std::string{record.text()}, ts + unix_less_monotonic_ns() + 1'000});
}

void Collector::place(const std::vector<Placement>& placements, std::int64_t at_ns,
                      Diagnostics& diagnostics) {
  for (const auto& [pid, rows, heirs] : placements) {
    const bool wanted = want_all_ || rows;
    if (pid <= 0 || (!wanted && !events_.whole_cpus() && !members_.contains(pid)))
      continue;
    auto& process = *member(pid);
    process.rows = rows;
    process.heirs = heirs;
    process.outsider = !wanted && process.changed_ns < at_ns;
    if (wanted && !events_.whole_cpus() && !std::exchange(process.followed, true))
      follow(process, diagnostics);
    if (rows && !want_all_)
      process.image.load();
  }
}

/// A thread that is not yet followed can start another while we go through the list.
void Collector::follow(Member& process, Diagnostics& diagnostics) {
  constexpr int most_rounds = 8;
  bool found = true;
  for (int round = 0; found && round < most_rounds; ++round) {
    found = false;
    for (const int tid : procfs_.threads(process.pid)) {
      if (std::exchange(thread(process.pid, tid)->followed, true) ||
          !events_.follow(tid, diagnostics))
        continue;
      found = true;
    }
    if (round == 0 && found)
      process.image.load();
  }
}

void Collector::keep_wanted(CallBatch& batch,
                            const std::vector<std::shared_ptr<Thread>>& sampled) const {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < sampled.size(); ++i) {
    auto& [process, name, origin, followed, exited, gone, told] = *sampled[i];
    if (!want_all_ && !process->rows)
      continue;
    auto& sample = batch.samples[kept++] = batch.samples[i];
    sample.ts = std::clamp(sample.ts, batch.begin_ns, batch.end_ns);
    if (!told || told->rows != process->rows || told->name != name)
      batch.threads.push_back(
          told.emplace(ThreadInfo{sample.tid, sample.pid, name, process->rows}));
  }
  batch.samples.resize(kept);
}

Harvest Collector::cut(std::int64_t at_ns, const std::vector<Placement>& placements, bool last) {
  at_ns = std::max(at_ns, cut_ns_);
  drain(at_ns);
  auto harvest = std::exchange(harvest_, {});
  const auto sampled = std::exchange(sampled_, {});
  // The placements are a moment newer than the tick, and may be of processes forked since.
  drain(monotonic_ns());
  place(placements, at_ns, harvest.remarks);
  harvest.batch.begin_ns = std::exchange(cut_ns_, at_ns) + shift_ns_;
  harvest.batch.end_ns = at_ns + shift_ns_;
  keep_wanted(harvest.batch, sampled);
  harvest.last = last;
  remark_on_short_lives(harvest);
  // The kernel announces a loss only with the next record that fits, and there may be none.
  if (last) {
    harvest_.remarks.pass_to(harvest.remarks);
    count_lost(events_.rings().records_lost(), harvest.remarks);
  }
  forget_ended();
  return harvest;
}

/// A thread's own event starts with a whole period to go, so on average its last half is unseen,
/// and all of a thread that ends sooner.
void Collector::remark_on_short_lives(Harvest& harvest) {
  samples_kept_ += harvest.batch.samples.size();
  if (events_.whole_cpus() || threads_ended_ < 100 || threads_ended_ * 5 < samples_kept_ ||
      std::exchange(told_of_short_lives_, true))
    return;
  harvest.remarks.notice("many threads or processes end within a few samples, so their functions "
                         "get too small a share; raise --frequency, or sample them by name or "
                         "cgroup as root");
}

/// A thread stays for one tick after it is gone, for the sake of records that are still unread.
void Collector::forget_ended() {
  const bool thorough = ++cuts_ % 64 == 0;
  std::erase_if(threads_, [&](const auto& entry) {
    auto& known = *entry.second;
    return std::exchange(known.gone, (known.exited || thorough) && is_gone(entry.first));
  });
  std::erase_if(members_, [&](const auto& entry) {
    const auto& process = entry.second;
    return process.use_count() == 1 && (thorough || process->followed) && is_gone(entry.first);
  });
  files_.forget_unused();
}

} // namespace ergon
