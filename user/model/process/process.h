/* A traced process, its threads, and what it has done since counting started. */
#pragma once

#include "event/pressure.h"
#include "event/task.h"
#include "model/io/usage.h"
#include "model/memory/map/space.h"
#include "model/stack/origin.h"

#define COMM_SIZE 64

/* A thread's latest mapping call, which explains the read-backs that follow it. */
struct latest_call {
	bool known;
	bool operation_counted; /* so the read-backs of its range add no operations */
	bool release_counted;
	struct map_call_event event;
	enum origin origin;
	struct stack_sample sample;
};

/* A thread's latest fault, which explains the pages that were mapped around it. */
struct latest_fault {
	enum fault_kind kind;
	bool listed; /* the filter let it through */
	struct stack_sample sample;
	uint64_t time_ns;
	uint64_t counted_bytes; /* resident afterwards, by the kernel's count; or 0 */
};

struct thread {
	char comm[COMM_SIZE]; /* "" if it has not been named */
	struct latest_call call;
	struct latest_fault fault;
	struct recent_sample fault_samples[FAULT_KINDS];
	struct recent_sample call_samples[MAP_CALLS], failure_samples[MAP_CALLS];
	struct recent_sample wait_samples[WAIT_CAUSES];
};

struct fault_counts {
	uint64_t minor, major;
};

struct churn {
	uint64_t released_bytes, refaulted_pages;
	uint64_t lazy_bytes, lazy_refaulted_pages;
	uint64_t faults;                 /* those that brought released pages back */
	uint64_t timed_faults, timed_ns; /* those with a time, measured or estimated */
	uint64_t release_ns;             /* in the calls that released pages */
};

/*
 * Changes to an address space are charged to its owner, so that start_rss_bytes and the ledger add
 * up to the kernel's resident size of what the process owns now. The sums wrap around below zero.
 */
struct memory_account {
	uint64_t start_rss_bytes;
	uint64_t ledger[GROWTH_CAUSES];
	uint64_t copy_faults;
	uint64_t copied_bytes; /* by those of them whose page another target still had */
	struct churn churn;
};

/* The figures of an address space that outlive it. */
struct footprint {
	struct sizes sizes;
	uint64_t hugetlb_bytes, entries_in_use;
	uint64_t translation_entries, waste_bytes; /* aligned 4K,2M, and at 2M base pages */
	uint64_t counted_translation_entries, counted_waste_bytes;
	uint64_t peak_vmas;
	int64_t unexplained_bytes;
};

/* Where the counters stood when the interval began. */
struct interval_mark {
	uint64_t rss_bytes;
	struct fault_counts faults;
	struct io_totals io;
};

/* Why the OOM killer chose a process. Its texts follow it in the same allocation. */
struct oom_cause {
	struct oom_event event;
	char texts[];
};

struct process {
	uint32_t pid, parent_pid;
	uint32_t inner_pid;  /* in its own namespace; 0 if that is the tracer's */
	uint64_t cgroup_key; /* see cgroup_table_find */
	uint64_t serial;     /* see io_model_process_totals */
	char comm[COMM_SIZE];
	char title[TITLE_MAX + 1];    /* "" if it is unknown */
	uint64_t address_limit_bytes; /* 0 for none */
	bool hidden, exited;
	bool pinned;      /* one of the first targets, which is kept whole after its exit */
	bool in_interval; /* it has been alive in this interval */
	bool left_shared; /* it exited while another target went on using its address space */
	bool oom_killed;
	struct oom_cause *oom_cause; /* NULL if it is unknown */
	uint32_t exit_status;
	uint64_t joined_ns, exit_ns;
	struct space *space;   /* NULL if it has exited and its map has not been kept */
	struct footprint last; /* just before its exit */
	uint64_t peak_rss_bytes;
	struct id_map threads;
	struct fault_counts faults_ever, faults_uncounted;
	uint64_t counters[COUNTERS]; /* since counting started */
	struct memory_account account;
	struct interval_mark mark;
	struct process *prev, *next; /* targets, in the order in which they joined */
	struct process *next_exited;
};

static inline uint64_t absolute(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Since counting started. */
struct fault_counts process_faults(const struct process *process);
/* As it is now, or was just before its exit. */
struct footprint process_footprint(const struct process *process);
/*
 * Whether its address space is listed under it, rather than under another process that shares it.
 */
bool process_owns_space(const struct process *process);

void process_note_oom_cause(struct process *process, const struct oom_event *event);

struct thread *process_add_thread(struct process *process, uint32_t tid);
/* A thread that has not been seen before is added. */
static inline struct thread *process_thread(struct process *process, uint32_t tid)
{
	struct thread *thread = id_map_get(&process->threads, tid);

	return thread ? thread : process_add_thread(process, tid);
}

/* The thread's name, or else the process's. */
const char *process_thread_name(const struct process *process, uint32_t tid);

/* In resident size: until now, or until just before each exit. */
int64_t memory_account_change(const struct memory_account *account);
void memory_account_merge(struct memory_account *into, const struct memory_account *from);
