/*
 * The processes of a trace, from joining to being forgotten. One that has exited keeps its last
 * state within a budget: the oldest first lose their maps, and then fold into "others".
 */
#pragma once

#include "model/io/io_model.h"
#include "model/process/process.h"

#define PINNED_PROCESSES_MAX 64 /* attached or launched ones, which the budget spares */
#define PINNED_VICTIMS_MAX 16   /* it spares these first victims of the OOM killer too */
#define EXITED_MAPS_BYTES (8 * MIB)
#define EXITED_PROCESSES_MAX 1000

/* The processes that no longer have rows of their own. */
struct others {
	uint64_t count;
	bool in_interval; /* one of them has been alive in this interval */
	struct fault_counts faults, faults_at_mark;
	struct memory_account account;
	uint64_t unexplained_bytes; /* the sum of their magnitudes */
};

struct process_table {
	struct space_commons commons;
	struct id_map live; /* by pid, with the hidden ones */
	struct process *targets;
	uint64_t joined;
	unsigned pinned;
	uint64_t real_bytes_at_exit; /* of all, just before the latest */
	uint64_t oom_kills;          /* since counting started */
	/* A queue of those that the budget applies to; the ones that have maps are at its end. */
	struct process *oldest_exited, *oldest_with_map, *newest_exited;
	size_t exited_count, exited_map_bytes;
	struct others others;
	struct io_totals io_at_mark;
};

void process_table_init(struct process_table *table, bool count_all);
void process_table_deinit(struct process_table *table);

static inline struct process *process_table_find(const struct process_table *table, uint32_t pid)
{
	return id_map_get(&table->live, pid);
}

void process_table_join(struct process_table *table, const struct event *event);
void process_table_exec(struct process_table *table, struct process *process,
			const struct event *event);
/* Just before its exit. */
void process_table_note_oom_kill(struct process_table *table, struct process *process);
void process_table_exit(struct process_table *table, struct process *process, uint64_t time_ns,
			uint32_t status);

/* Forgets the processes that have exited, too. */
void process_table_reset_activity(struct process_table *table, uint64_t time_ns);
void process_table_begin_interval(struct process_table *table, const struct io_model *io);
