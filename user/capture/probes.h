/* The BPF object: its settings, loading and attaching, and the parts of it that the reader uses. */
#pragma once

#include "base/error.h"
#include "bpf/control.h"
#include "capture/capture.h"

#define STACKS_PER_SECOND 2000

struct bpf_program;

struct probes {
	struct probes_bpf *skeleton;
	struct shared_state *shared;
	uint32_t sources; /* those that are captured */
	uint32_t missing_sources;
	uint64_t ring_bytes;
	int ring, missed_io, parked_exits, allocations; /* descriptors of maps */
	struct bpf_program *audit, *on_fault, *on_fault_start;
};

int probes_load(struct probes *probes, const struct capture_options *options, struct error *error);
/* Attaches the programs on tracepoints. */
int probes_attach(struct probes *probes, struct error *error);
void probes_unload(struct probes *probes);

/* Has the block requests that completed unseen reported now. */
void probes_sweep_bios(const struct probes *probes);

/* How often the kernel has skipped a program, by the kind of event that may have been lost. */
void probes_count_misses(const struct probes *probes, uint64_t misses[LOSS_KINDS]);
