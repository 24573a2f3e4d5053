#pragma once

// The few members of the kernel's structures that our programs use. libbpf finds their real
// offsets in the running kernel's BTF, so nothing here depends on the machine that builds it.

#include <linux/types.h>

// Each type between the pragmas costs libbpf a search at every start. These never change.

struct upid {
  int nr;
  void* ns;
};

struct task_struct;

struct bpf_iter_meta {
  void* seq;
};

struct bpf_iter__task {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
  int counter;
} atomic_t;

struct qstr {
  const unsigned char* name;
};

struct dentry {
  struct qstr d_name;
};

struct path {
  struct dentry* dentry;
};

struct file {
  struct path f_path;
};

struct mm_struct {
  unsigned long arg_start;
  unsigned long arg_end;
  struct file* exe_file;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct kernfs_node {
  const char* name;
};

struct cgroup_root {
  int hierarchy_id;
};

struct cgroup;

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct cgroup {
  struct cgroup_subsys_state self;
  int level;
  struct kernfs_node* kn;
  struct cgroup_root* root;
};

struct css_set {
  struct cgroup* dfl_cgrp;
};

struct cgroup_namespace {
  struct css_set* root_cset;
};

struct nsproxy {
  struct cgroup_namespace* cgroup_ns;
};

struct signal_struct {
  atomic_t live;
};

struct sched_entity {
  __u64 sum_exec_runtime;
  __u64 prev_sum_exec_runtime;
};

struct task_io_accounting {
  __u64 read_bytes;
  __u64 write_bytes;
};

struct task_struct {
  unsigned int __state;
  int exit_state;
  int prio;
  struct sched_entity se;
  unsigned int in_execve : 1;
  unsigned int in_iowait : 1;
  int pid;
  int tgid;
  struct task_struct* real_parent;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  __u64 start_time;
  unsigned long nvcsw;
  unsigned long nivcsw;
  unsigned long min_flt;
  unsigned long maj_flt;
  char comm[16];
  struct mm_struct* mm;
  struct nsproxy* nsproxy;
  struct signal_struct* signal;
  struct css_set* cgroups;
  struct task_io_accounting ioac;
};

#pragma clang attribute pop
