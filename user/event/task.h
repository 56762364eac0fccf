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
#define PROCESS_CODING \
	CHOICE(origin, PROCESS_FOUND) FIELD(value, parent_pid) FIELD(value, shares_space_with) \
	FIELD(flag, hidden) FIELD(text, comm)

/*
 * The process has a new, empty address space, whose VMAs and pages follow with CAUSE_EXEC. Its
 * other threads are gone. A hidden process exits instead.
 */
struct exec_event {
	const char *comm;
};
#define EXEC_CODING FIELD(text, comm)

struct exit_event {
	uint32_t status; /* as wait() gives it */
	bool oom_killed;
	bool moved_away; /* it lives on, outside the cgroup that is traced */
};
#define EXIT_CODING FIELD(value, status) FIELD(flag, oom_killed) FIELD(flag, moved_away)

/* Where a process lives. Sent after it joins, if there is anything to say, and after a move. */
struct placement_event {
	uint32_t inner_pid;           /* in its own pid namespace; 0 if that is the tracer's */
	const char *cgroup;           /* the one that its memory is charged to; "" if unknown */
	uint64_t address_limit_bytes; /* RLIMIT_AS; 0 for none */
};
#define PLACEMENT_CODING FIELD(value, inner_pid) FIELD(text, cgroup) FIELD(value, address_limit_bytes)

#define TITLE_MAX 80

/* The start of a process's command line, where servers say what each worker is for. */
struct title_event {
	const char *text;
};
#define TITLE_CODING FIELD(text, text)

/* The memory charged to a cgroup that a process has been placed in. It holds until the next. */
struct cgroup_event {
	const char *path;
	uint64_t charge_bytes;
	uint64_t limit_bytes; /* the tightest of its own and its ancestors'; 0 for none */
	/* Parts of the charge. The cache is the files' pages, which can be reclaimed. */
	uint64_t anonymous_bytes, cache_bytes, shared_bytes;
	bool holds_tracer;
	bool has_details;      /* the rest are known */
	uint64_t kernel_bytes; /* with the page tables */
	uint64_t table_bytes, socket_bytes, swap_bytes;
	uint64_t idle_cache_bytes; /* the part that is first to be reclaimed */
	uint64_t high_bytes;       /* the tightest memory.high, likewise */
};
#define CGROUP_CODING \
	FIELD(text, path) FIELD(address, charge_bytes) FIELD(address, limit_bytes) \
	FIELD(address, anonymous_bytes) FIELD(address, cache_bytes) FIELD(address, shared_bytes) \
	FIELD(flag, holds_tracer) FIELD(flag, has_details) FIELD(address, kernel_bytes) \
	FIELD(address, table_bytes) FIELD(address, socket_bytes) FIELD(address, swap_bytes) \
	FIELD(address, idle_cache_bytes) FIELD(address, high_bytes)

/* Names a thread before its first event and on a rename. The main thread names its process. */
struct thread_event {
	const char *comm;
};
#define THREAD_CODING FIELD(text, comm)

/*
 * The kernel's own fault counts for the process since it joined the trace. They replace the sum of
 * the faults seen so far, which lacks those that were lost or raise no event.
 */
struct fault_totals_event {
	uint64_t minor, major;
};
#define FAULT_TOTALS_CODING FIELD(step, minor) FIELD(step, major)

/* The result of comparing the mirror with the kernel's counter. It holds until the next one. */
struct rss_check_event {
	int64_t unexplained_bytes; /* the kernel's resident size less the mirror's */
};
#define RSS_CHECK_CODING FIELD(address, unexplained_bytes)

/* The kernel's mark of the most that the process has had resident in its whole life. */
struct high_water_event {
	uint64_t bytes;
	bool reached_now; /* since the last such event, and not before the process joined the trace
			   */
};
#define HIGH_WATER_CODING FIELD(address, bytes) FIELD(flag, reached_now)

#define TASK_EVENTS(EVENT, BARE) \
	EVENT(8, PROCESS, process_event, process) \
	EVENT(9, EXEC, exec_event, exec) \
	EVENT(10, EXIT, exit_event, exit) \
	EVENT(11, THREAD, thread_event, thread) \
	BARE(12, THREAD_EXIT) \
	EVENT(13, FAULT_TOTALS, fault_totals_event, fault_totals) \
	EVENT(14, RSS_CHECK, rss_check_event, rss_check) \
	EVENT(35, PLACEMENT, placement_event, placement) \
	EVENT(36, CGROUP, cgroup_event, cgroup) \
	EVENT(49, HIGH_WATER, high_water_event, high_water) \
	EVENT(53, TITLE, title_event, title)
