/* The tables of usage by process and by thread. */
#include "view/io/tables.h"

/* clang-format off */
#define TASK_COLUMNS                                                                               \
	{ "comm", "COMMAND", COLUMN_TEXT },                                                        \
	{ "read_bytes", NULL, COLUMN_BYTES },                                                      \
	{ "write_bytes", NULL, COLUMN_BYTES },                                                     \
	{ "disk_read_bytes", "FILE READ", COLUMN_BYTES },                                          \
	{ "disk_write_bytes", "FILE WRITE", COLUMN_BYTES },                                        \
	{ "net_read_bytes", "NET IN", COLUMN_BYTES },                                              \
	{ "net_write_bytes", "NET OUT", COLUMN_BYTES },                                            \
	{ "other_read_bytes", NULL, COLUMN_BYTES },                                                \
	{ "other_write_bytes", NULL, COLUMN_BYTES },                                               \
	{ "block_read_bytes", "DISK READ", COLUMN_BYTES },                                         \
	{ "block_write_bytes", "DISK WRITE", COLUMN_BYTES },                                       \
	{ "block_requests", NULL, COLUMN_COUNT },                                                  \
	{ "fault_requests", NULL, COLUMN_COUNT },                                                  \
	{ "fault_wait_ns", NULL, COLUMN_DURATION },                                                \
	{ "calls", "CALLS", COLUMN_COUNT },                                                        \
	{ "errors", NULL, COLUMN_COUNT },                                                          \
	{ "disk_ns", NULL, COLUMN_DURATION },                                                      \
	{ "net_ns", NULL, COLUMN_DURATION },                                                       \
	{ "other_ns", NULL, COLUMN_DURATION },                                                     \
	{ "max_ns", NULL, COLUMN_DURATION }
/* clang-format on */

static const struct column process_columns[] = { { "pid", "PID", COLUMN_ID }, TASK_COLUMNS };
static const struct column thread_columns[] = { { "pid", NULL, COLUMN_ID },
						{ "tid", "TID", COLUMN_ID },
						TASK_COLUMNS };

static const struct table_schema processes_table = { "io_processes", "I/O by process",
						     TABLE_COLUMNS(process_columns), 5 };
static const struct table_schema threads_table = { "io_threads", "I/O by thread",
						   TABLE_COLUMNS(thread_columns), 5 };

static bool did_io(const struct io_usage *usage)
{
	return io_usage_calls(usage) || io_usage_requests(usage) || io_usage_block_bytes(usage);
}

static void add_task(const struct io_scene *scene, struct table *table, uint32_t pid, uint32_t tid,
		     const char *comm, const struct io_usage *usage)
{
	struct cell cells[ARRAY_SIZE(thread_columns)] = {
		io_nonzero_cell(pid),
		io_nonzero_cell(tid),
		cell_text(comm),
		io_call_cell(scene, io_usage_read_bytes(usage)),
		io_call_cell(scene, io_usage_write_bytes(usage)),
		io_call_cell(scene, usage->read_bytes[DESCRIPTOR_DISK]),
		io_call_cell(scene, usage->write_bytes[DESCRIPTOR_DISK]),
		io_call_cell(scene, usage->read_bytes[DESCRIPTOR_NET]),
		io_call_cell(scene, usage->write_bytes[DESCRIPTOR_NET]),
		io_call_cell(scene, usage->read_bytes[DESCRIPTOR_OTHER]),
		io_call_cell(scene, usage->write_bytes[DESCRIPTOR_OTHER]),
		io_block_cell(scene, usage->block_bytes[BLOCK_READ]),
		io_block_cell(scene, usage->block_bytes[BLOCK_WRITE]),
		io_block_cell(scene, io_usage_requests(usage)),
		io_block_cell(scene, usage->fault_requests),
		io_block_cell(scene, usage->fault_wait_ns),
		io_call_cell(scene, io_usage_calls(usage)),
		io_call_cell(scene, usage->failed_calls),
		io_call_cell(scene, usage->kind_ns[DESCRIPTOR_DISK]),
		io_call_cell(scene, usage->kind_ns[DESCRIPTOR_NET]),
		io_call_cell(scene, usage->kind_ns[DESCRIPTOR_OTHER]),
		io_nonzero_cell(usage->slowest_call_ns),
	};
	/* A process's row has its pid where a thread's has its tid, and starts there. */
	size_t skipped = ARRAY_SIZE(cells) - table->schema->column_count;

	cells[skipped] = cells[0];
	if (did_io(usage))
		table_add_row(table, cells + skipped, table->schema->column_count);
}

void io_add_processes(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &processes_table);
	const struct ledger *processes = &scene->io->tasks.processes;
	io_rows rows = io_rows_ranked(processes, did_io);

	ARRAY_FOR_EACH(item, &rows) {
		const struct io_process *process = *item;

		add_task(scene, table, process->pid, 0, process->comm, &process->row.usage);
	}
	add_task(scene, table, 0, 0, "others", &processes->others);
	if (rows.count > 1)
		io_table_show(table);
	ARRAY_FREE(&rows);
}

void io_add_threads(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &threads_table);
	const struct ledger *threads = &scene->io->tasks.threads;
	io_rows rows = io_rows_ranked(threads, did_io);
	bool threaded = false;

	ARRAY_FOR_EACH(item, &rows) {
		const struct io_thread *thread = *item;
		uint32_t pid = thread->process->pid;

		add_task(scene, table, pid, thread->tid, io_thread_comm(thread),
			 &thread->row.usage);
		threaded |= thread->tid && thread->tid != pid;
	}
	add_task(scene, table, 0, 0, "others", &threads->others);
	if (threaded)
		io_table_show(table);
	ARRAY_FREE(&rows);
}
