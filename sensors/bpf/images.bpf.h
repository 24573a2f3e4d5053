#pragma once

// Gives processes their images, and tells user space of them.

static __always_inline struct upid number_at_our_level(struct pid* pid) {
  struct upid found = {};
  if (BPF_CORE_READ(pid, level) >= pid_level)
    bpf_probe_read_kernel(&found, sizeof found,
                          (void*)pid + bpf_core_field_offset(pid->numbers) +
                              pid_level * sizeof found);
  return found;
}

static __always_inline struct upid pid_at_our_level(struct task_struct* task) {
  return number_at_our_level(BPF_CORE_READ(task, group_leader, thread_pid));
}

// Returns 0 for a process outside our PID namespace.
static __always_inline __u32 visible_pid(struct task_struct* task) {
  const struct upid pid = pid_at_our_level(task);
  return (__u64)pid.ns == pid_namespace ? pid.nr : 0;
}

static __always_inline void set_image(__u32 tgid, __u32 image) {
  __u16* entry = image_entry(tgid);
  if (entry)
    *entry = image;
}

static __always_inline bool give_image(struct record* record) {
  // Every CPU may pass this test at once, so that many numbers stay in reserve.
  if (*(volatile __u64*)&free_tail <= *(volatile __u64*)&free_head + cpus + 64) {
    __sync_fetch_and_add(&records_lost, 1);
    return false;
  }
  record->ticket = __sync_fetch_and_add(&free_head, 1);
  const __u32 image = free_numbers[record->ticket % MOST_SLOTS] % MOST_SLOTS;
  struct image_owner* owner = bpf_map_lookup_elem(&image_owners, &image);
  if (!owner)
    return false;
  *owner = (struct image_owner){record->ticket, record->tgid};
  slot_of_image[image % MOST_SLOTS] = image;
  set_image(record->tgid, image);
  record->image = image;
  return true;
}

static __always_inline void fill_record(struct record* record, __u32 type, struct task_struct* task,
                                        __u32 pid) {
  *record = (struct record){.type = type,
                            .tgid = task->tgid,
                            .pid = pid,
                            .parent_tgid = BPF_CORE_READ(task, real_parent, tgid),
                            .hierarchy = -1,
                            .start_ns = task->start_time};
  bpf_core_read(record->comm, sizeof record->comm, &task->comm);
}

static __always_inline struct record* open_record(__u32 type, struct task_struct* task, __u32 pid,
                                                  const __u32 text_room) {
  if (pid == 0)
    return 0;
  struct record* record = bpf_ringbuf_reserve(&records, sizeof *record + text_room, 0);
  if (record)
    fill_record(record, type, task, pid);
  else
    __sync_fetch_and_add(&records_lost, 1);
  return record;
}

// User space reads the ring at each tick, and is woken sooner only when it must be.
static __always_inline void submit(struct record* record, bool urgent) {
  const bool filling = bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) > RING_BYTES / 8;
  bpf_ringbuf_submit(record, urgent || filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline void submit_with_new_image(struct record* record, bool urgent) {
  if (!give_image(record)) {
    bpf_ringbuf_discard(record, BPF_RB_FORCE_WAKEUP);
    return;
  }
  if (record->tgid == bpf_get_current_pid_tgid() >> 32)
    hand_over(record->image);
  submit(record, urgent);
}

// The path is taken here because a short-lived cgroup is gone before user space could look.
static __always_inline void describe_cgroup(struct record* record, struct cgroup* cgroup) {
  enum { DEEPEST = 32 };
  char* text = (char*)(record + 1);
  record->hierarchy = BPF_CORE_READ(cgroup, root, hierarchy_id);
  record->outside = record->hierarchy == 0;
  for (int depth = 0; depth < DEEPEST; ++depth) {
    if ((__u64)cgroup == cgroup_root)
      record->outside = false;
    __u64 size = *(volatile __u32*)&record->text_size;
    if ((__u64)cgroup == cgroup_root || BPF_CORE_READ(cgroup, level) == 0 ||
        size > LONGEST_TEXT - LONGEST_NAME)
      break;
    const long length =
        bpf_probe_read_kernel_str(text + size, LONGEST_NAME, BPF_CORE_READ(cgroup, kn, name));
    if (length <= 0)
      break;
    record->text_size += length;
    cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
  }
}
