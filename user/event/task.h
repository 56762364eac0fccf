/* Events about processes and threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum process_origin {
	PROCESS_ATTACHED, /* it was running; its state follows, with CAUSE_INITIAL */
	PROCESS_LAUNCHED, /* an exec follows at once */
	PROCESS_FORKED,   /* unless it shares an address space, its VMAs follow, with CAUSE_FORK */
	PROCESS_FOUND, /* like one attached to, but in a cgroup or a machine that is traced whole */
};

/* A process joins the trace. Its pid may be that of an earlier one, which has then exited. */
struct process_event {
	enum process_origin origin;
	uint32_t parent_pid;
	uint32_t shares_space_with; /* the pid whose address space it uses (CLONE_VM), or 0 */
	bool hidden; /* not a target: followed only while it can change a target's address space */
	const char *comm;
};

/*
 * The process has a new, empty address space, whose VMAs and pages follow with CAUSE_EXEC. Its
 * other threads are gone. A hidden process exits instead.
 */
struct exec_event {
	const char *comm;
};

struct exit_event {
	uint32_t status; /* as wait() gives it */
	bool oom_killed;
	bool moved_away; /* it lives on, outside the cgroup that is traced */
};

/* Where a process lives. Sent after it joins, if there is anything to say, and after a move. */
struct placement_event {
	uint32_t inner_pid; /* in its own pid namespace; 0 if that is the tracer's */
	const char *cgroup; /* the one that its memory is charged to; "" if unknown */
};

/* The memory charged to a cgroup that a process has been placed in. It holds until the next. */
struct cgroup_event {
	const char *path;
	uint64_t charge_bytes;
	uint64_t limit_bytes; /* the tightest of its own and its ancestors'; 0 for none */
	/* Parts of the charge. The cache is the files' pages, which can be reclaimed. */
	uint64_t anonymous_bytes, cache_bytes, shared_bytes;
	bool holds_tracer;
};

/* Names a thread before its first event and on a rename. The main thread names its process. */
struct thread_event {
	const char *comm;
};

/*
 * The kernel's own fault counts for the process since it joined the trace. They replace the sum of
 * the faults seen so far, which lacks those that were lost or raise no event.
 */
struct fault_totals_event {
	uint64_t minor, major;
};

/* The result of comparing the mirror with the kernel's counter. It holds until the next one. */
struct rss_check_event {
	int64_t unexplained_bytes; /* the kernel's resident size less the mirror's */
};
