#pragma once

// What the scheduler's BPF programs and BpfSchedSource share.
//
// Switches and wakings go to a ring for each CPU. Interrupts are off where they are written, so a
// ring has one writer, and needs no lock. What is rare, and can be interrupted, goes to one of the
// kernel's rings as a note. That ring also wakes user space, each time a CPU's is a quarter fuller.

#include <linux/types.h>

// NOLINTBEGIN(readability-identifier-naming): these are C's names.

enum {
  SCHED_NOTE_BYTES = 1 << 20,
  SCHED_ALLOWANCES = 1024,
};

struct sched_record {
  __u64 ts;
  __u64 function; // The address that a waiting thread will return to, or 0.
  __u32 tid : 24;
  __u32 state : 8; // The kernel's letter, '+' for R+, '?' for an unseen switch, 0 for a waking.
  __u32 other : 24;
  __u32 io_wait : 8;
};

enum sched_note_type { NOTE_CREATED, NOTE_RENAMED, NOTE_EXEC, NOTE_EXIT };

struct sched_note {
  __u64 ts;
  __u32 type;
  __u32 tid;
  __u32 pid;
  __u32 other; // The creator, or the tid before an exec.
  char comm[16];
};

struct sched_cpu {
  // User space writes these, and the rest stays off their cache line.
  __u64 tail;
  __u64 capacity; // A power of two. While it is 0, nothing is written.
  __u64 follow_all;
  __u64 scheduler_start; // The scheduler's own code, which a wait's function is never in.
  __u64 scheduler_end;
  __u64 unused[3];

  __u64 head;
  __u64 lost;
  __u64 functions_skipped;
  __u32 running;     // The followed thread that came in last, in the first PID namespace,
  __u32 running_tid; // and in ours, where it has no number any more when it leaves for good.
  __u64 announced;   // The pid of whichever task came in last, plus 1.
  __u64 switched_ns; // The time of the latest switch that was written.
  __u64 padding[2];
  __u64 allowances[SCHED_ALLOWANCES];
};

// NOLINTEND(readability-identifier-naming)
