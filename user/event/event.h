/*
 * The event vocabulary. Everything that the model learns arrives as one of these, whether from the
 * kernel, a log or a foreign file, so a replay cannot differ from the live run.
 */
#pragma once

#include "event/calls.h"
#include "event/io.h"
#include "event/memory.h"
#include "event/snapshot.h"
#include "event/task.h"
#include "event/trace.h"

/* Logs hold these numbers: add to the end. One that sets lasting state goes in model/restate.c. */
enum event_type {
	EVENT_START,
	EVENT_READY, /* the state at attach is complete; activity may have begun before */
	EVENT_TICK,
	EVENT_END,
	EVENT_LOSS,
	EVENT_RESYNC, /* the process's map is about to be read again, after a loss or a mismatch */
	EVENT_UNAVAILABLE,
	EVENT_STACK,
	EVENT_PROCESS,
	EVENT_EXEC,
	EVENT_EXIT,
	EVENT_THREAD,
	EVENT_THREAD_EXIT,
	EVENT_FAULT_TOTALS,
	EVENT_RSS_CHECK,
	EVENT_MAP_CALL,
	EVENT_VMAS,
	EVENT_PAGES,
	EVENT_FAULT,
	EVENT_DESCRIPTOR,
	EVENT_DESCRIPTORS_CLOSED,
	EVENT_IO_CALL,
	EVENT_BLOCK,
	EVENT_MISSED_IO,
	EVENT_DEVICE,
	EVENT_DEVICE_COUNTS,
	EVENT_INTERFACE,
	EVENT_ALLOCATIONS,
	EVENT_RESIDENT_SIZE,
	EVENT_FUNCTION,
	EVENT_FUNCTION_ENTRY,
	EVENT_FUNCTION_EXIT,
	EVENT_TAG,
	EVENT_CAPACITY,
	EVENT_FUNCTION_PROFILE,
	EVENT_PLACEMENT,
	EVENT_CGROUP,
	EVENT_SNAPSHOT,
	EVENT_SNAPSHOT_COUNTER,
	EVENT_SNAPSHOT_FILE,
	EVENT_SNAPSHOT_RANGE,
	EVENT_SNAPSHOT_PROCESS,
	EVENT_SNAPSHOT_MAPPING,
	EVENT_SNAPSHOT_RUN,
	EVENT_SNAPSHOT_HELD,
	EVENT_SNAPSHOT_NODE,
	EVENT_SNAPSHOT_END,
	EVENT_CREATOR,
	EVENT_MODULE,
	EVENT_TYPES,
};

/* Pointers in an event are never NULL, and are valid only until its receiver returns. */
struct event {
	enum event_type type;
	uint32_t cpu;      /* for calls, faults and block requests (where they were submitted) */
	uint64_t time_ns;  /* since the start; it never goes back */
	uint32_t pid, tid; /* in the tracer's namespace; 0 where they do not apply */
	uint32_t stack;    /* for mapping calls and faults; 0 for none */
	/* How many events of its kind the stack stands for, if there is one. */
	uint32_t stack_weight;
	union {
		struct start_event start;
		struct tick_event tick;
		struct end_event end;
		struct loss_event loss;
		struct unavailable_event unavailable;
		struct stack_event stack_definition;
		struct module_event module;
		struct process_event process;
		struct exec_event exec;
		struct exit_event exit;
		struct placement_event placement;
		struct cgroup_event cgroup;
		struct thread_event thread;
		struct fault_totals_event fault_totals;
		struct rss_check_event rss_check;
		struct map_call_event map_call;
		struct vmas_event vmas;
		struct pages_event pages;
		struct creator_event creator;
		struct fault_event fault;
		struct descriptor_event descriptor;
		struct descriptors_closed_event descriptors_closed;
		struct io_call_event io_call;
		struct block_event block;
		struct missed_io_event missed_io;
		struct device_event device;
		struct device_counts_event device_counts;
		struct interface_event interface;
		struct allocations_event allocations;
		struct resident_size_event resident_size;
		struct function_event function;
		struct function_entry_event function_entry;
		struct function_exit_event function_exit;
		struct tag_event tag;
		struct capacity_event capacity;
		struct function_profile_event function_profile;
		struct snapshot_event snapshot;
		struct snapshot_counter_event snapshot_counter;
		struct snapshot_file_event snapshot_file;
		struct snapshot_range_event snapshot_range;
		struct snapshot_process_event snapshot_process;
		struct snapshot_mapping_event snapshot_mapping;
		struct snapshot_run_event snapshot_run;
		struct snapshot_held_event snapshot_held;
		struct snapshot_node_event snapshot_node;
	};
};

/* The longest text in an event, without its terminator. */
#define EVENT_TEXT_MAX 8191

/* Where a producer sends its events. */
struct event_sink {
	/* Returns false when it wants no more; the receiver keeps the reason to itself. */
	bool (*accept)(void *context, const struct event *event);
	void *context;
};

static inline bool event_send(const struct event_sink *sink, const struct event *event)
{
	return sink->accept(sink->context, event);
}
