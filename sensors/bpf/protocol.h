#pragma once

// What the BPF programs and the back end share.
//
// Counts go to numbered slots. Each process has an image, a number of its own, and
// `slot_of_image` says where that image's counts go. A fork, an exec, a rename or a move between
// cgroups gives the process a new image that is its own slot, and leaves a record in a ring. User
// space reads the record, decides which rows the process counts in, and points the image at the
// slot that all processes with those rows share. So nothing is lost of a process that lives a
// millisecond, and yet most context switches stay within one slot, and cost almost nothing.

#include <linux/types.h>

// NOLINTBEGIN(readability-identifier-naming): these are C's names.

enum {
  SLOT_NOWHERE = 0, // Also the image of a process that we know nothing of.
  SLOT_OTHER = 1,
  SLOT_IDLE = 2,
  FIRST_FREE_SLOT = 3,
  MOST_SLOTS = 1 << 15,
  MOST_COUNTERS = 32,
  USAGE_FIELDS = 6, // In the order of usage::Field.
  MOST_COLUMNS = USAGE_FIELDS + 3 * MOST_COUNTERS,
  LONGEST_NAME = 256,
  LONGEST_TEXT = 4096,
  RING_BYTES = 1 << 20,
};

enum record_type {
  RECORD_SURVEYED,
  RECORD_FORK,
  RECORD_EXEC, // `text` holds the executable's name in LONGEST_NAME bytes, then the arguments.
  RECORD_RENAME,
  RECORD_MOVE,
  RECORD_EXIT,
  RECORD_WAKE,
};

struct record {
  __u32 type;
  __u32 tgid; // In the first PID namespace, where it is unique.
  __u32 pid;  // In ours.
  __u32 parent_tgid;
  __u32 image;
  __s32 hierarchy; // If not -1, `text` holds a cgroup's names, the innermost first.
  __u32 text_size;
  __u32 outside; // That cgroup lies outside our cgroup namespace.
  __u64 ticket;  // Orders images by age.
  __u64 start_ns;
  char comm[16];
  // The text follows.
};

struct cpu_state {
  __u64 current;  // The slot in its low 16 bits. The rest changes whenever the marks are reset.
  __u64 since_ns; // When they were.
  __u32 lane;     // The part of each slot that this CPU counts in.
  __u32 running;  // The thread that the last switch brought in. Zero while the CPU idles.
  __u64 left;     // The thread that last left a slot.
  __u64 counters_stopped; // Set by the programs, and cleared by user space as it opens new ones.
  __u64 unused[3];        // Keeps what follows off the cache line that user space reads.
  __u64 running_usage[USAGE_FIELDS]; // Each of those threads' figures at that moment.
  __u64 left_usage[USAGE_FIELDS];
  __u64 marks[MOST_COLUMNS];
  __u64 amounts[MOST_COLUMNS];
  __u64 handover[MOST_COLUMNS];
  __u64 padding[2];
};

// NOLINTEND(readability-identifier-naming)
