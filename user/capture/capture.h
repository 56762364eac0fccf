/* Turns what the kernel does to the targets into events. This is all that user/engine/ sees of it.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "capture/calls/probing.h"
#include "capture/load/options.h"
#include "capture/ring/emit.h"
#include "capture/task/scope.h"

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

/* Loads the probes and attaches them to the kernel. Nothing is traced yet. */
struct capture *capture_open(const struct capture_options *options, struct error *error);
void capture_close(struct capture *capture);

/* The part of taking on a target that can fail. It sends no event. */
int capture_prepare(struct capture *capture, pid_t pid, struct error *error);
/* Traces a prepared child from the exec that it is about to do. */
void capture_await_exec(struct capture *capture, pid_t pid);
bool capture_awaits_exec(const struct capture *capture);

/* Sends the first events. @start has the facts that capture does not know. */
void capture_start(struct capture *capture, struct start_event start);
/* Traces a prepared process from now on. */
void capture_attach(struct capture *capture, pid_t pid);
/* The same for one that the user did not name, which becomes a newcomer. */
void capture_find(struct capture *capture, pid_t pid);
/* Once all are attached: finds who else uses its address space, and names its open files. */
void capture_complete_attach(struct capture *capture, uint32_t pid);

/* Sleeps until a drain is due, a target exits, a signal comes or @timeout_ns has passed. */
void capture_wait(struct capture *capture, uint64_t timeout_ns);
/* Sends EVENT_TICK, and keeps the ring from filling while its receiver reports. */
void capture_tick(struct capture *capture, uint64_t number);
/* Sends the events for all that has happened until now, losses included. */
void capture_drain(struct capture *capture);
/* Sends what the kernel only counts: devices, interfaces, allocations and skipped probes. */
void capture_poll_counters(struct capture *capture, bool last);

/* Sends the sums of the whole trace that the probes keep. */
void capture_send_sums(struct capture *capture);

bool capture_has_process(const struct capture *capture, uint32_t pid);
bool capture_has_targets(const struct capture *capture);
/* The processes being followed, in pid order. The caller frees the result. */
uint32_t *capture_list_processes(const struct capture *capture, size_t *count);

/* Ends a period of --working-set and begins the next. */
void capture_measure_touches(struct capture *capture);

/* For one whose exit was lost. */
void capture_end_thread(struct capture *capture, uint32_t pid, uint32_t tid);

/* These drain as they go. They return false if the process is gone, or the job is not finished. */
bool capture_request_counts(struct capture *capture, uint32_t pid);
bool capture_reread(struct capture *capture, uint32_t pid, struct reread *reread);
