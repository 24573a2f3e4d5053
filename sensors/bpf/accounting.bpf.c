// Credits CPU time and counters to slots at context switches. protocol.h explains the scheme.

#include "kernel_types.h"
#include "protocol.h"

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

// Set before loading, so the verifier drops the code for what is not counted. A slot has, for each
// lane, `usage_columns` task figures and then each counter's value, enabled and running time.
const volatile __u32 usage_columns = 4;
const volatile __u32 counters = 0;
const volatile __u32 lanes = 1;
const volatile __u32 cpus = 1;
const volatile __u64 jiffy_ns = 0;

__u32 idle_slot;
__u32 pid_level;
__u64 pid_namespace;
__u64 cgroup_root;
__u64 records_lost;
__u64 stretches_missed;
__u64 switches_unseen;
__u16 slot_of_image[MOST_SLOTS];

// A queue of unused numbers. Everyone takes from it, and user space alone gives back.
__u64 free_head;
__u64 free_tail;
__u16 free_numbers[MOST_SLOTS];

enum { PIDS_PER_PAGE = 4096, MOST_PIDS = 1 << 22 };

struct pid_page {
  __u16 image[PIDS_PER_PAGE];
};

// Indexed rather than hashed, because every context switch looks here.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, MOST_PIDS / PIDS_PER_PAGE);
  __type(key, __u32);
  __type(value, struct pid_page);
} pid_pages SEC(".maps");

struct image_owner {
  __u64 ticket;
  __u32 tgid;
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, MOST_SLOTS);
  __type(key, __u32);
  __type(value, struct image_owner);
} image_owners SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __type(key, __u32);
  __type(value, struct cpu_state);
} cpu_states SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, 4);
} counts SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(key_size, 4);
  __uint(value_size, 4);
} perf_counters SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, RING_BYTES);
} records SEC(".maps");

#include "slots.bpf.h"

#include "images.bpf.h"

#include "../sched/sched_events.bpf.h"

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct* prev, struct task_struct* next) {
  struct cpu_state* cpu = this_cpu();
  if (!cpu)
    return 0;
  const __u32 tgid = next->tgid;
  const __u32 slot = slot_of(tgid);
  if (cpu->running != prev->pid)
    catch_up(cpu, prev, 1);
  cpu->running = next->pid;
  if (slot != (__u16)cpu->current) {
    if ((__u16)cpu->current != SLOT_NOWHERE) {
      cpu->left = prev->pid;
      FOR_EACH_FIELD (field)
        cpu->left_usage[field] = usage_of(prev, field);
    }
    measure(cpu, prev, cpu->amounts, true);
    credit_and_enter(cpu, next, slot);
  } else if (slot != SLOT_NOWHERE) {
    shift_marks(cpu, prev, next);
  }
  return 0;
}

// Run on a CPU by user space, to credit what its task has done so far.
SEC("raw_tp")
int flush(void* context) {
  struct cpu_state* cpu = this_cpu();
  if (!cpu)
    return 0;
  struct task_struct* task = bpf_get_current_task_btf();
  if (cpu->running != task->pid)
    catch_up(cpu, task, 0);
  cpu->running = task->pid;
  measure(cpu, task, cpu->amounts, true);
  // The scheduler updates a running task's time once a jiffy. Advance it by the clock meanwhile,
  // and take the advance back from the next credit, so that totals stay exactly the kernel's.
  __s64 advance = bpf_ktime_get_ns() - cpu->since_ns - cpu->amounts[0];
  if (advance < 0)
    advance = 0;
  if (advance > jiffy_ns)
    advance = jiffy_ns;
  const __u32 slot = slot_of(task->tgid);
  if (slot != (__u16)cpu->current)
    advance = 0;
  cpu->amounts[0] += advance;
  credit_and_enter(cpu, task, slot);
  cpu->marks[0] += advance;
  return 0;
}

// Run once by user space, to learn which namespaces it is in.
SEC("raw_tp")
int introduce(void* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  pid_level = task->thread_pid->level;
  pid_namespace = (__u64)pid_at_our_level(task).ns;
  cgroup_root = (__u64)BPF_CORE_READ(task, nsproxy, cgroup_ns, root_cset, dfl_cgrp);
  return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct* parent, struct task_struct* child) {
  if (child->tgid == parent->tgid)
    return 0;
  const __u32 pid = visible_pid(child);
  // Should no record fit, the child counts with its parent until user space takes stock.
  set_image(child->tgid, pid ? image_of(parent->tgid) : SLOT_NOWHERE);
  // clone3 can start a child in another cgroup.
  struct cgroup* cgroup = child->cgroups->dfl_cgrp;
  const bool moved = cgroup != parent->cgroups->dfl_cgrp;
  struct record* record = moved ? open_record(RECORD_FORK, child, pid, LONGEST_TEXT)
                                : open_record(RECORD_FORK, child, pid, 0);
  if (!record)
    return 0;
  record->parent_tgid = parent->tgid;
  if (moved)
    describe_cgroup(record, cgroup);
  submit_with_new_image(record, false);
  return 0;
}

static __always_inline void record_exec(struct task_struct* task, __u32 size, const __u32 room) {
  struct record* record = open_record(RECORD_EXEC, task, visible_pid(task), LONGEST_NAME + room);
  if (!record)
    return;
  char* text = (char*)(record + 1);
  bpf_probe_read_kernel_str(text, LONGEST_NAME,
                            BPF_CORE_READ(task, mm, exe_file, f_path.dentry, d_name.name));
  __u64 copied = size;
  barrier_var(copied);
  if (copied > room)
    copied = room;
  if (bpf_probe_read_user(text + LONGEST_NAME, copied, (void*)task->mm->arg_start) != 0)
    copied = 0;
  record->text_size = LONGEST_NAME + copied;
  submit_with_new_image(record, false);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct* task) {
  const __u32 size = task->mm->arg_end - task->mm->arg_start;
  if (size <= LONGEST_NAME)
    record_exec(task, size, LONGEST_NAME);
  else
    record_exec(task, size, LONGEST_TEXT);
  return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct* task, const char* comm) {
  if (task->pid != task->tgid || BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
    return 0;
  struct record* record = open_record(RECORD_RENAME, task, visible_pid(task), 0);
  if (!record)
    return 0;
  bpf_probe_read_kernel_str(record->comm, sizeof record->comm, comm);
  submit_with_new_image(record, false);
  return 0;
}

SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(on_move, struct cgroup* cgroup, const char* path, struct task_struct* task) {
  if (task->pid != task->tgid)
    return 0;
  struct record* record = open_record(RECORD_MOVE, task, visible_pid(task), LONGEST_TEXT);
  if (!record)
    return 0;
  describe_cgroup(record, cgroup);
  // The process may be running on another CPU, which only user space can flush.
  submit_with_new_image(record, true);
  return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct* task) {
  if (task->signal->live.counter != 0)
    return 0;
  struct record* record = open_record(RECORD_EXIT, task, visible_pid(task), 0);
  if (record)
    submit(record, false);
  return 0;
}

// Lists the processes that exist, and gives an image to each that has none of its own.
SEC("iter/task")
int survey(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task || task->pid != task->tgid || task->signal->live.counter == 0)
    return 0;
  struct record record = {};
  fill_record(&record, RECORD_SURVEYED, task, visible_pid(task));
  record.image = image_of(record.tgid);
  const struct image_owner* owner = bpf_map_lookup_elem(&image_owners, &record.image);
  if (owner && owner->tgid == record.tgid)
    record.ticket = owner->ticket;
  else if (!give_image(&record))
    record.image = SLOT_NOWHERE;
  bpf_seq_write(context->meta->seq, &record, sizeof record);
  return 0;
}
