/* What a capture is asked to do, and whom it tells. */
#pragma once

#include "capture/load/probe_request.h"
#include "event/event.h"
#include "symbols/stacks.h"

/* The kernel's own figures for a process. */
struct kernel_counts {
	uint32_t pid;
	uint32_t live_tid; /* procfs knows nothing of an address space through a thread that has
			      exited */
	bool settled; /* no mapping call was under way, so the next two should match the mirror */
	uint64_t vmas, vm_bytes;
	uint64_t faults;
	int64_t unflushed_rss_bytes; /* to add to what procfs says */
};

struct capture_options {
	uint32_t sources;
	bool follow, titles, light, debuginfod;
	bool has_headless_target; /* its main thread has exited */
	bool needs_call_results;  /* the errors and latencies of mapping calls */
	const char *cgroup;       /* to trace whole, or NULL */
	bool all;
	enum stack_mode stacks;
	uint64_t buffer_bytes;
	uint64_t heap_ns;   /* after which the probes on allocators come off; 0 for never */
	uint64_t period_ns; /* of --working-set; 0 for none */
	const struct probe_request *functions; /* or NULL */
	void (*warn)(const char *line);
	struct event_sink sink;
	struct vma_finder vma_finder;
	/* Gets the answer to capture_request_counts(), at its place among the events. */
	void (*on_counts)(void *sink_context, const struct kernel_counts *counts);
	void (*mark_needed_stacks)(void *sink_context, struct stack_set *needed);
};

static inline bool scope_is_whole(const struct capture_options *options)
{
	return options->cgroup || options->all;
}
