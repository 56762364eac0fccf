/*
 * The software perf events that run the fault probes. They are opened on the targets' threads and
 * inherited from there, so that other processes' faults cost nothing. A target with very many
 * threads gets one set on each CPU instead.
 */
#pragma once

#include "base/array.h"
#include "capture/load/probes.h"

struct fault_hook {
	int event, link;
	bool times_faults;
};

struct fault_events {
	ARRAY(struct fault_hook) hooks;
	size_t threads;
	bool on_every_cpu;
	bool flooded, timing_paused;
	uint64_t runs_before, shortfall, skips; /* see fault_events_count_skips() */
	uint64_t faults, period_began_ns, paused_until_ns;
};

int fault_events_cover(struct fault_events *events, const struct probes *probes, pid_t pid,
		       bool children_too, struct error *error);
/* For when the kernel has dropped a thread's events, as it does at a set-user-ID exec. */
int fault_events_cover_every_cpu(struct fault_events *events, const struct probes *probes,
				 struct error *error);
/*
 * How many faults the kernel has counted without running the probe, which it does while another
 * task on that CPU is busy with a BPF map. Unless all is @at_rest, a shortfall must be seen twice.
 */
uint64_t fault_events_count_skips(struct fault_events *events, const struct probes *probes,
				  bool at_rest);
void fault_events_close(struct fault_events *events);

/*
 * Timing a fault costs as much as recording it, so in a flood only a share of the time is sampled.
 */
void fault_events_pace_timing(struct fault_events *events, uint64_t now_ns);
/* How soon that must be called again. */
uint64_t fault_events_longest_wait(const struct fault_events *events);
