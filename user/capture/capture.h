/* Turns what the kernel does to the targets into events. This is all that user/live/ sees of it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "capture/calls/request.h"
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
	bool follow;
	const char *cgroup; /* to trace whole, or NULL */
	bool all;
	enum stack_mode stacks;
	uint64_t buffer_bytes;
	const struct probe_request *functions; /* or NULL */
	void (*warn)(const char *line);
	struct event_sink sink;
	struct vma_finder vma_finder;
	/* Gets the answer to capture_request_counts(), at its place among the events. */
	void (*on_counts)(void *sink_context, const struct kernel_counts *counts);
};

/* What may be wrong with the mirror; a set of these is a bit mask. */
enum doubt {
	DOUBT_LOST_VMAS = 1 << 0,
	DOUBT_VMAS =
		1 << 1, /* nothing was lost, but a read-back left out a range that was changing */
	DOUBT_PAGES = 1 << 2,
	DOUBT_THREADS = 1 << 3,
};

enum reread_subject {
	REREAD_VMAS,
	REREAD_PAGES,
};

/* A read of an address space, which can be done in instalments. */
struct reread {
	enum reread_subject subject;
	enum change_cause cause;
	uint64_t position;
	uint32_t budget;    /* page tables, or records of VMAs; 0 for no limit */
	bool despite_calls; /* go on even if that takes a change away from the call that is making
			       it */
};

struct capture;

/* Loads the probes and attaches them to the kernel. Nothing is traced yet. */
struct capture *capture_open(const struct capture_options *options, struct error *error);
void capture_close(struct capture *capture);

/* The part of taking on a target that can fail. It sends no event. */
int capture_prepare(struct capture *capture, pid_t pid, struct error *error);
/* Once the running targets are prepared: fails for a --probe name that cannot be had. */
int capture_check_functions(struct capture *capture, struct error *error);
/* Before the last event: sends what --probe missed, and fails for a name that never matched. */
int capture_finish_functions(struct capture *capture, struct error *error);
/* Traces a prepared child from the exec that it is about to do. */
void capture_await_exec(struct capture *capture, pid_t pid);
bool capture_awaits_exec(const struct capture *capture);

/* Sends the first events. @start has the facts that capture does not know. */
void capture_start(struct capture *capture, struct start_event start);
/* Traces a prepared process from now on. */
void capture_attach(struct capture *capture, pid_t pid);
/* Traces those already in the cgroup or on the machine, if any, and from now on newcomers. */
void capture_attach_scope(struct capture *capture);
bool capture_expects_newcomers(const struct capture *capture);
/* Once all are attached: finds who else uses its address space, and names its open files. */
void capture_complete_attach(struct capture *capture, uint32_t pid);

/* Sends an event of the caller's own, stamped with the time of the latest drain. */
void capture_emit(struct capture *capture, struct event *event);
/* Nanoseconds since the start. */
uint64_t capture_clock(const struct capture *capture);

/* Sleeps until a drain is due, a target exits, a signal comes or @timeout_ns has passed. */
void capture_wait(struct capture *capture, uint64_t timeout_ns);
/* Sends the events for all that has happened until now, losses included. */
void capture_drain(struct capture *capture);
/* Sends what the kernel only counts: devices, interfaces, allocations and skipped probes. */
void capture_poll_counters(struct capture *capture);
/* What has given cause for doubt since the last call. */
uint32_t capture_take_doubts(struct capture *capture);

bool capture_has_targets(const struct capture *capture);
/* The processes being followed, in pid order. The caller frees the result. */
uint32_t *capture_list_processes(const struct capture *capture, size_t *count);

/* For one whose exit was lost. */
void capture_end_thread(struct capture *capture, uint32_t pid, uint32_t tid);

/* These drain as they go. They return false if the process is gone, or the job is not finished. */
bool capture_request_counts(struct capture *capture, uint32_t pid);
bool capture_reread(struct capture *capture, uint32_t pid, struct reread *reread);
