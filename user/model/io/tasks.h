/*
 * The processes and threads that I/O is charged to. They stay for a while after they exit, since
 * writeback comes late.
 */
#pragma once

#include "event/event.h"
#include "model/io/ledger.h"

struct io_process {
	struct ledger_row row;
	struct io_tasks *tasks;
	uint32_t pid;
	uint64_t serial; /* 0 if it was never announced */
	char *comm;      /* NULL if unknown */
	bool alive, hidden;
	struct id_map threads;     /* the living ones, by tid */
	struct id_map descriptors; /* the open ones, by number; see descriptors.h */
};

struct io_thread {
	struct ledger_row row;
	struct io_process *process;
	uint32_t tid; /* 0 stands for any thread of the process */
	char *comm;   /* NULL if unknown */
	bool alive;
};

struct io_tasks {
	struct ledger processes, threads;
	struct id_map by_serial;
	uint64_t announced;
};

void io_tasks_init(struct io_tasks *tasks);
void io_tasks_deinit(struct io_tasks *tasks);

/* Follows the events about processes and threads. Close an ending process's descriptors first. */
void io_tasks_apply(struct io_tasks *tasks, const struct event *event);

/* The latest process with @pid, alive or not, or NULL. */
struct io_process *io_tasks_find_process(const struct io_tasks *tasks, uint32_t pid);
/* These two add a nameless row if need be, so that no byte is dropped for want of an owner. */
struct io_process *io_tasks_process(struct io_tasks *tasks, uint32_t pid);
struct io_thread *io_tasks_thread(struct io_tasks *tasks, uint32_t pid, uint32_t tid);

/* The thread's own name, else its process's, else NULL. */
static inline const char *io_thread_comm(const struct io_thread *thread)
{
	return thread->comm ? thread->comm : thread->process->comm;
}
