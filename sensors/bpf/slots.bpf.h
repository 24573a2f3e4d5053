#pragma once

// Measures what a CPU has done since its marks were set, and credits that to slots.

enum { SWITCHES_COLUMN = 1 };

// After this many switches in its own slot, a process is worth waking user space for.
enum { RESTLESS_SWITCHES = 64 };

static __always_inline struct cpu_state* this_cpu(void) {
  const __u32 id = bpf_get_smp_processor_id();
  return bpf_map_lookup_elem(&cpu_states, &id);
}

static __always_inline __u16* image_entry(__u32 tgid) {
  const __u32 page_number = tgid / PIDS_PER_PAGE;
  struct pid_page* page = bpf_map_lookup_elem(&pid_pages, &page_number);
  return page ? &page->image[tgid % PIDS_PER_PAGE] : 0;
}

static __always_inline __u32 image_of(__u32 tgid) {
  const __u16* entry = image_entry(tgid);
  return entry ? *entry : SLOT_NOWHERE;
}

static __always_inline __u32 slot_of(__u32 tgid) {
  return tgid == 0 ? idle_slot : slot_of_image[image_of(tgid) % MOST_SLOTS];
}

static __always_inline __u32 columns(void) {
  return usage_columns + 3 * counters;
}

static __always_inline __u64 usage_of(struct task_struct* task, const int field) {
  switch (field) {
  case 0: return task->se.sum_exec_runtime;
  case 1: return task->nvcsw + task->nivcsw;
  case 2: return task->min_flt;
  case 3: return task->maj_flt;
  case 4: return task->ioac.read_bytes;
  default: return task->ioac.write_bytes;
  }
}

#define FOR_EACH_FIELD(field)                                                                      \
  _Pragma("unroll") for (int field = 0; field < USAGE_FIELDS;                                      \
                         ++field) if (field < 4 || field < usage_columns)

// Carries what `prev` has used over to the marks of `next`, which counts in the same slot.
static __always_inline void shift_marks(struct cpu_state* cpu, struct task_struct* prev,
                                        struct task_struct* next) {
  FOR_EACH_FIELD (field) {
    cpu->running_usage[field] = usage_of(next, field);
    cpu->marks[field] += cpu->running_usage[field] - usage_of(prev, field);
  }
}

static __always_inline void measure(struct cpu_state* cpu, struct task_struct* task, __u64* amounts,
                                    const bool move_counter_marks) {
  FOR_EACH_FIELD (field)
    amounts[field] = usage_of(task, field) - cpu->marks[field];
  for (__u32 counter = 0; counter < MOST_COUNTERS && counter < counters; ++counter) {
    __u64* amount = amounts + usage_columns + 3 * counter;
    __u64* mark = cpu->marks + usage_columns + 3 * counter;
    struct bpf_perf_event_value now;
    const long error = bpf_perf_event_read_value(
        &perf_counters, counter * cpus + bpf_get_smp_processor_id(), &now, sizeof now);
    if (error != 0 || (now.enabled == mark[1] && amounts[0] != 0)) {
      // This CPU has no such counter, or lost it by going offline: it was due, and did not run.
      if (error == 0)
        cpu->counters_stopped = 1;
      else if (move_counter_marks)
        mark[0] = mark[1] = mark[2] = 0;
      amount[0] = amount[2] = 0;
      amount[1] = amounts[0];
      continue;
    }
    amount[0] = now.counter - mark[0];
    amount[1] = now.enabled - mark[1];
    amount[2] = now.running - mark[2];
    if (move_counter_marks) {
      mark[0] = now.counter;
      mark[1] = now.enabled;
      mark[2] = now.running;
    }
  }
}

// Returns the slot's count of switches before the credit.
static __always_inline __u64 add_to_slot(struct cpu_state* cpu, __u32 slot, const __u64* amounts,
                                         const __s64 sign) {
  const __u32 key = slot * lanes + cpu->lane;
  __u64* row = slot == SLOT_NOWHERE ? 0 : bpf_map_lookup_elem(&counts, &key);
  if (!row)
    return RESTLESS_SWITCHES;
  const __u64 switches = row[SWITCHES_COLUMN];
  for (__u32 column = 0; column < MOST_COLUMNS && column < columns(); ++column)
    if (amounts[column] != 0)
      __sync_fetch_and_add(&row[column], sign * amounts[column]);
  return switches;
}

// Credits the measured amounts to the current slot, and starts to measure `task` for `slot`.
// Interrupts are off wherever this runs.
static __always_inline void credit_and_enter(struct cpu_state* cpu, struct task_struct* task,
                                             __u32 slot) {
  const __u64 switches = add_to_slot(cpu, (__u16)cpu->current, cpu->amounts, 1);
  if (switches < RESTLESS_SWITCHES &&
      switches + cpu->amounts[SWITCHES_COLUMN] >= RESTLESS_SWITCHES) {
    __u32 type = RECORD_WAKE;
    bpf_ringbuf_output(&records, &type, sizeof type, BPF_RB_FORCE_WAKEUP);
  }
  cpu->current = ((cpu->current | 0xffff) + 1) | slot;
  if (slot == SLOT_NOWHERE)
    return;
  cpu->since_ns = bpf_ktime_get_ns();
  FOR_EACH_FIELD (field)
    cpu->marks[field] = cpu->running_usage[field] = usage_of(task, field);
}

// Some kernels give no event for the switches away from certain tasks, so `task` can be on the CPU
// unannounced. Closes the old slot with what is known of it, and works out when `task` came in.
static __noinline void catch_up(struct cpu_state* cpu, struct task_struct* task, __u64 leaving) {
  enum { FIRST_FAIR_PRIORITY = 100, WHOLE_SHARE = 1024 };
  const bool started = cpu->current != 0;
  const __u32 slot = slot_of(task->tgid);
  switches_unseen |= started;
  __u64 at_entry[USAGE_FIELDS] = {};
  FOR_EACH_FIELD (field)
    at_entry[field] = usage_of(task, field);
  if (cpu->left == task->pid &&
      at_entry[SWITCHES_COLUMN] == cpu->left_usage[SWITCHES_COLUMN] + leaving) {
    FOR_EACH_FIELD (field)
      at_entry[field] = cpu->left_usage[field];
  } else if (started && slot != SLOT_NOWHERE && task->pid != 0) {
    at_entry[SWITCHES_COLUMN] -= leaving;
    if (task->prio >= FIRST_FAIR_PRIORITY)
      at_entry[0] = task->se.prev_sum_exec_runtime;
    __sync_fetch_and_add(&stretches_missed, 1);
  }

  measure(cpu, task, cpu->amounts, true);
  FOR_EACH_FIELD (field)
    cpu->amounts[field] = cpu->running_usage[field] - cpu->marks[field];
  // The counters cover both tasks, and are split by time. A nanosecond more of enabled time makes
  // the result show as scaled.
  const __u64 ran_ns = usage_of(task, 0) - at_entry[0];
  for (__u32 counter = 0; counter < MOST_COUNTERS && counter < counters && ran_ns > 0; ++counter) {
    __u64* amount = cpu->amounts + usage_columns + 3 * counter;
    __u64* mark = cpu->marks + usage_columns + 3 * counter;
    const __u64 share = ran_ns * WHOLE_SHARE / (ran_ns > amount[1] ? ran_ns : amount[1]);
#pragma unroll
    for (int part = 0; part < 3; ++part) {
      const __u64 moved = amount[part] * share / WHOLE_SHARE;
      amount[part] -= moved;
      mark[part] -= moved + (part == 1);
    }
  }
  credit_and_enter(cpu, task, slot);
  FOR_EACH_FIELD (field)
    cpu->marks[field] = at_entry[field];
}

// Moves the running task to another slot. A switch or a flush can interrupt this, so it leaves the
// marks alone: it credits the old slot now, and takes the same from the new one, which will get
// everything since the marks. If it was interrupted, the CPU has found the new slot by itself.
static __always_inline void hand_over(__u32 slot) {
  struct cpu_state* cpu = this_cpu();
  if (!cpu)
    return;
  const __u64 before = *(volatile __u64*)&cpu->current;
  struct task_struct* task = bpf_get_current_task_btf();
  if (cpu->running != task->pid)
    return;
  measure(cpu, task, cpu->handover, false);
  if (__sync_val_compare_and_swap(&cpu->current, before, (before & ~0xffffULL) | slot) != before)
    return;
  cpu->since_ns = bpf_ktime_get_ns();
  add_to_slot(cpu, (__u16)before, cpu->handover, 1);
  add_to_slot(cpu, slot, cpu->handover, -1);
}
