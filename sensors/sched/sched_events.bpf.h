#pragma once

// Reports the switches and wakings of the threads that count in some slot. It is a part of the
// accounting programs, loaded only on request: all its names start with "sched_".

#include "sched_protocol.h"

extern int LINUX_KERNEL_VERSION __kconfig;

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __type(key, __u32);
  __type(value, struct sched_cpu);
} sched_cpus SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __type(key, __u32);
  __type(value, struct sched_record);
} sched_records SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, SCHED_NOTE_BYTES);
} sched_notes SEC(".maps");

static __always_inline struct sched_cpu* sched_cpu(__u32 id) {
  struct sched_cpu* cpu = bpf_map_lookup_elem(&sched_cpus, &id);
  return cpu && cpu->capacity != 0 ? cpu : 0;
}

// A process that user space has not placed yet has a slot of its own, and so is followed.
static __always_inline bool is_followed(const struct sched_cpu* cpu, struct task_struct* task) {
  const __u32 tgid = task->tgid;
  return tgid != 0 && (cpu->follow_all || slot_of(tgid) >= FIRST_FREE_SLOT);
}

static __always_inline __u32 visible_tid(struct task_struct* task) {
  if (pid_level == 0)
    return task->pid;
  const struct upid tid = number_at_our_level(BPF_CORE_READ(task, thread_pid));
  return (__u64)tid.ns == pid_namespace ? tid.nr : 0;
}

static __always_inline void write_record(struct sched_cpu* cpu, __u32 id,
                                         const struct sched_record* record) {
  const __u64 head = cpu->head;
  const __u32 place = id * cpu->capacity + (head & (cpu->capacity - 1));
  struct sched_record* room = bpf_map_lookup_elem(&sched_records, &place);
  const bool full = !room || head - *(volatile __u64*)&cpu->tail >= cpu->capacity;
  if (full) {
    ++cpu->lost;
    return;
  }
  *room = *record;
  // The exchange orders the record before the head on any processor.
  __sync_lock_test_and_set(&cpu->head, head + 1);
  if (((head + 1) & (cpu->capacity / 4 - 1)) == 0)
    bpf_ringbuf_output(&sched_notes, &id, sizeof id, BPF_RB_FORCE_WAKEUP);
}

static __always_inline char state_letter(struct task_struct* task, __u32 state) {
  enum { DEAD = 0x80, NO_LOAD = 0x400, WAKING = 0x200, ZOMBIE = 0x20 };
  if (state == 0 || state == WAKING)
    return 'R';
  if (state & 1)
    return 'S';
  if (state & DEAD)
    return task->exit_state & ZOMBIE ? 'Z' : 'X';
  if (state & NO_LOAD)
    return 'I';
  return state & 4 ? 'T' : state & 8 ? 't' : state & 0x40 ? 'P' : 'D';
}

// Unwinding costs several times the rest of a switch, so each thread has an allowance for sleeps.
static __always_inline bool may_unwind(struct sched_cpu* cpu, __u32 tid, __u64 now) {
  enum { PERIOD_NS = 250000, BURST = 64 };
  __u64* spent_until = &cpu->allowances[tid % SCHED_ALLOWANCES];
  if (*spent_until > now + BURST * PERIOD_NS) {
    ++cpu->functions_skipped;
    return false;
  }
  *spent_until = (*spent_until > now ? *spent_until : now) + PERIOD_NS;
  return true;
}

// Returns the first frame past the scheduler's, which is what /proc/PID/wchan names.
static __always_inline __u64 waiting_function(void* context, const struct sched_cpu* cpu) {
  enum { FRAMES = 12 };
  __u64 frames[FRAMES];
  if (bpf_get_stack(context, frames, sizeof frames, 0) <= 0)
    return 0;
  bool reached = false;
  for (int frame = 0; frame < FRAMES; ++frame) {
    const bool within =
        frames[frame] - cpu->scheduler_start < cpu->scheduler_end - cpu->scheduler_start;
    if (reached && !within)
      return frames[frame];
    reached = within;
  }
  return 0;
}

// Some kernels give no event for the switches away from certain tasks. The task that followed shows
// when it leaves, and its CPU time in this turn tells when it came in.
static __always_inline void write_unseen_switch(struct sched_cpu* cpu, __u32 id,
                                                struct task_struct* task, __u32 tid) {
  enum { MAX_RT_PRIO = 100 }; // Real-time tasks keep no such figure.
  const __u64 now = bpf_ktime_get_ns();
  const __u64 ran_ns = task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime;
  const bool dated = tid != 0 && task->prio >= MAX_RT_PRIO && ran_ns < now - cpu->switched_ns;
  const struct sched_record unseen = {.ts = dated ? now - ran_ns : now,
                                      .tid = cpu->running_tid,
                                      .state = '?',
                                      .other = dated ? tid : 0};
  if (dated || cpu->running != 0)
    write_record(cpu, id, &unseen);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(sched_on_switch, bool preempt, struct task_struct* prev, struct task_struct* next) {
  const __u32 id = bpf_get_smp_processor_id();
  struct sched_cpu* cpu = sched_cpu(id);
  if (!cpu)
    return 0;
  __u32 leaving = 0;
  if (is_followed(cpu, prev))
    leaving = cpu->running == prev->pid ? cpu->running_tid : visible_tid(prev);
  if (cpu->announced != 0 && cpu->announced != prev->pid + 1)
    write_unseen_switch(cpu, id, prev, leaving);
  cpu->announced = next->pid + 1;
  const __u32 entering = is_followed(cpu, next) ? visible_tid(next) : 0;
  cpu->running = entering ? next->pid : 0;
  cpu->running_tid = entering;
  if (!leaving && !entering)
    return 0;
  // Since Linux 5.18 the state comes as an argument, which a waker cannot change under us.
  const __u32 state =
      LINUX_KERNEL_VERSION >= KERNEL_VERSION(5, 18, 0) ? ((volatile __u64*)ctx)[3] : prev->__state;
  const char letter = !leaving ? 'R' : preempt ? '+' : state_letter(prev, state);
  struct sched_record record = {
      .ts = bpf_ktime_get_ns(), .tid = leaving, .state = letter, .other = entering};
  cpu->switched_ns = record.ts;
  if (letter == 'S' || letter == 'D') {
    record.io_wait = BPF_CORE_READ_BITFIELD(prev, in_iowait);
    if (cpu->scheduler_end != 0 && (letter == 'D' || may_unwind(cpu, leaving, record.ts)))
      record.function = waiting_function(ctx, cpu);
  }
  write_record(cpu, id, &record);
  return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(sched_on_waking, struct task_struct* task) {
  const __u32 id = bpf_get_smp_processor_id();
  struct sched_cpu* cpu = sched_cpu(id);
  if (!cpu || !is_followed(cpu, task))
    return 0;
  // A thread that wakes itself never waited. Interrupts can be on then, too.
  struct task_struct* waker = bpf_get_current_task_btf();
  if (waker->pid == task->pid)
    return 0;
  const struct sched_record record = {
      .ts = bpf_ktime_get_ns(), .tid = visible_tid(task), .other = visible_tid(waker)};
  write_record(cpu, id, &record);
  return 0;
}

// Notes tell of all threads, since any may join a target later or wake one.
static __always_inline void write_note(__u32 type, struct task_struct* task, __u32 other,
                                       const char* comm) {
  struct sched_cpu* cpu = sched_cpu(bpf_get_smp_processor_id());
  struct sched_note note = {bpf_ktime_get_ns(), type, visible_tid(task), visible_pid(task), other};
  if (!cpu || note.tid == 0)
    return;
  bpf_probe_read_kernel_str(note.comm, sizeof note.comm, comm);
  const bool filling = bpf_ringbuf_query(&sched_notes, BPF_RB_AVAIL_DATA) > SCHED_NOTE_BYTES / 4;
  if (bpf_ringbuf_output(&sched_notes, &note, sizeof note,
                         filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) != 0)
    __sync_fetch_and_add(&cpu->lost, 1);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(sched_on_new, struct task_struct* task) {
  write_note(NOTE_CREATED, task, visible_tid(bpf_get_current_task_btf()), task->comm);
  return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(sched_on_rename, struct task_struct* task, const char* comm) {
  write_note(NOTE_RENAMED, task, 0, comm);
  return 0;
}

// A thread that is not its process's first takes that one's tid when it calls exec.
SEC("tp_btf/sched_process_exec")
int BPF_PROG(sched_on_exec, struct task_struct* task, int old_tid) {
  write_note(NOTE_EXEC, task, pid_level == 0 ? old_tid : 0, task->comm);
  return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(sched_on_exit, struct task_struct* task) {
  write_note(NOTE_EXIT, task, 0, task->comm);
  return 0;
}
