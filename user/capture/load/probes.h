/* The BPF object: its settings, loading and attaching, and the parts of it that the reader uses. */
#pragma once

#include <limits.h>

#include "base/error.h"
#include "bpf/core/control.h"
#include "capture/load/options.h"
#include "capture/load/probe_map.h"

#define STACKS_PER_SECOND 2000

struct bpf_program;

struct probes {
	struct probes_bpf *skeleton;
	struct shared_state *shared;
	uint32_t sources;         /* those that are captured */
	uint32_t missing_sources; /* those that were asked for and cannot be had */
	char *why_missing[sizeof(uint32_t) * CHAR_BIT]; /* by the number of the bit */
	bool by_syscalls;
	bool uses_multi_links;  /* for uprobes */
	const char *lock_hooks; /* in words, those that serve otherwise */
	uint64_t ring_bytes;
	int ring, parked_exits; /* descriptors of maps */
	struct probe_map missed_io, allocations, recipes, heap_pages, heap_samples;
	struct bpf_link *wait_ends[2];
	struct bpf_program *on_heap_entry, *on_heap_return;
	struct bpf_program *audit, *on_fault;
	struct bpf_program *on_fault_start; /* NULL in a light trace */
};

/* Both go on without an optional source that the kernel lacks or refuses. */
int probes_load(struct probes *probes, const struct capture_options *options, struct error *error);
int probes_attach(struct probes *probes, struct error *error);
void probes_unload(struct probes *probes);

/* "reason: fix" for one of the missing sources, and otherwise NULL. */
const char *probes_why_missing(const struct probes *probes, enum source source);

/* From now on. It costs a little at every timer on the machine. */
void probes_watch_throttling(const struct probes *probes);

/* Has the block requests that completed unseen reported now. */
void probes_sweep_bios(const struct probes *probes);

/* Runs of programs that the kernel has skipped so far. */
struct skips {
	uint64_t lost[LOSS_KINDS]; /* those that may have been a target's, and were not made up for
				    */
	uint64_t unsure;           /* a thread that missed one says so only at its next call */
};

struct skips probes_count_skips(const struct probes *probes);
