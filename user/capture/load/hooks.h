/*
 * Whether the kernel has the hook that a program is for. VMBPF_WITHOUT, a list of hooks, pretends
 * that it has not; with NAME:load or NAME:attach, that it refuses the program at that step; and
 * with NAME:silently, that it takes the program and never runs it.
 */
#pragma once

#include <stdbool.h>

struct bpf_program;
struct btf;

/* A tracepoint's name, "perf_event", or NULL for a program that vmbpf runs itself. */
const char *hook_of(const struct bpf_program *program);

/*
 * Says what is wrong and what would help, as "reason: fix", or returns NULL. The caller frees it.
 */
char *hook_find_fault(const struct btf *btf, const char *hook);

/* @step is "", ":load", ":attach" or ":silently". */
bool hook_is_forced_off(const char *hook, const char *step);

/* Whether a tracepoint's program can be preempted. VMBPF_WITHOUT=understudies pretends not. */
bool hooks_are_preemptible(const struct btf *btf);
/* Whether libbpf can find the trace event of a call's exit. VMBPF_WITHOUT=tracefs pretends not. */
bool hooks_have_trace_events(void);

bool hook_exists(const struct btf *btf, const char *hook);
/* 0 if there is no such tracepoint. */
unsigned hook_count_arguments(const struct btf *btf, const char *hook);

/* Whether madvise can drop pages without the mmap lock, and a flush of the TLB tells of it. */
bool hooks_miss_advice(const struct btf *btf);
/* Those that follow the map without system calls on this kernel, and their drawback. */
const char *hooks_describe_lock(const struct btf *btf);
