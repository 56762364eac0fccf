#include "model/io/tasks.h"

#define KEPT_PROCESSES 2048
#define KEPT_THREADS 1024

static void deinit_process(void *row)
{
	struct io_process *process = row;

	id_map_remove(&process->tasks->by_serial, process->serial);
	id_map_clear(&process->threads, NULL);
	id_map_clear(&process->descriptors, NULL);
	free(process->comm);
}

static void deinit_thread(void *row)
{
	struct io_thread *thread = row;

	ledger_release(&thread->process->row);
	free(thread->comm);
}

void io_tasks_init(struct io_tasks *tasks)
{
	*tasks = (struct io_tasks){ 0 };
	ledger_init(&tasks->processes, KEPT_PROCESSES, deinit_process);
	ledger_init(&tasks->threads, KEPT_THREADS, deinit_thread);
}

void io_tasks_deinit(struct io_tasks *tasks)
{
	ledger_deinit(&tasks->threads);
	ledger_deinit(&tasks->processes);
	id_map_clear(&tasks->by_serial, NULL);
}

static void set_comm(char **comm, const char *text)
{
	free(*comm);
	*comm = xstrdup(text);
}

static uint64_t thread_key(uint32_t pid, uint32_t tid)
{
	return (uint64_t)pid << 32 | tid;
}

static struct io_process *add_process(struct io_tasks *tasks, uint32_t pid)
{
	struct io_process *process = ledger_add(&tasks->processes, pid, sizeof(*process));

	process->tasks = tasks;
	process->pid = pid;
	return process;
}

static struct io_thread *add_thread(struct io_process *process, uint32_t tid)
{
	struct io_thread *thread = ledger_add(&process->tasks->threads,
					      thread_key(process->pid, tid), sizeof(*thread));

	thread->process = process;
	thread->tid = tid;
	ledger_hold(&process->row);
	return thread;
}

struct io_process *io_tasks_find_process(const struct io_tasks *tasks, uint32_t pid)
{
	return ledger_find(&tasks->processes, pid);
}

struct io_process *io_tasks_process(struct io_tasks *tasks, uint32_t pid)
{
	struct io_process *process = io_tasks_find_process(tasks, pid);

	return process ? process : add_process(tasks, pid);
}

struct io_thread *io_tasks_thread(struct io_tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct io_thread *thread = ledger_find(&tasks->threads, thread_key(pid, tid));

	if (thread && thread->alive)
		return thread;

	struct io_process *process = io_tasks_process(tasks, pid);

	if (!thread || thread->process != process)
		return add_thread(process, tid);
	ledger_touch(&thread->row);
	return thread;
}

static void name_thread(struct io_process *process, uint32_t tid, const char *comm)
{
	struct io_thread *thread = id_map_get(&process->threads, tid);

	if (!thread) {
		thread = add_thread(process, tid);
		thread->alive = true;
		ledger_hold(&thread->row);
		id_map_put(&process->threads, tid, thread);
	}
	set_comm(&thread->comm, comm);
	if (tid == process->pid)
		set_comm(&process->comm, comm);
}

static void end_thread(void *row)
{
	struct io_thread *thread = row;

	if (!thread)
		return;
	thread->alive = false;
	ledger_release(&thread->row);
}

static void end_process(struct io_process *process)
{
	id_map_clear(&process->threads, end_thread);
	if (process->alive)
		ledger_release(&process->row);
	process->alive = false;
}

static void begin_process(struct io_tasks *tasks, const struct event *event)
{
	struct io_process *process = add_process(tasks, event->pid);

	process->serial = ++tasks->announced;
	process->hidden = event->process.hidden;
	process->alive = true;
	ledger_hold(&process->row);
	id_map_put(&tasks->by_serial, process->serial, process);
	name_thread(process, event->pid, event->process.comm);
}

static void exec_process(struct io_process *process, const char *comm)
{
	struct io_thread *leader = id_map_remove(&process->threads, process->pid);

	id_map_clear(&process->threads, end_thread);
	if (leader)
		id_map_put(&process->threads, process->pid, leader);
	name_thread(process, process->pid, comm);
}

void io_tasks_apply(struct io_tasks *tasks, const struct event *event)
{
	struct io_process *process = io_tasks_find_process(tasks, event->pid);

	if (process && (event->type == EVENT_PROCESS || event->type == EVENT_EXIT))
		end_process(process);
	if (event->type == EVENT_PROCESS)
		begin_process(tasks, event);
	else if (event->type == EVENT_EXEC)
		exec_process(io_tasks_process(tasks, event->pid), event->exec.comm);
	else if (event->type == EVENT_THREAD)
		name_thread(io_tasks_process(tasks, event->pid), event->tid, event->thread.comm);
	else if (event->type == EVENT_THREAD_EXIT && process)
		end_thread(id_map_remove(&process->threads, event->tid));
}
