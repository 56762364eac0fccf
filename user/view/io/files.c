/* The tables of usage by file and by descriptor lifetime. */
#include "event/names.h"
#include "view/io/tables.h"

/* clang-format off */
#define CALL_COLUMNS                                                                               \
	{ "read_bytes", "READ", COLUMN_BYTES },                                                    \
	{ "write_bytes", "WRITTEN", COLUMN_BYTES },                                                \
	{ "calls", "CALLS", COLUMN_COUNT },                                                        \
	{ "reads", NULL, COLUMN_COUNT },                                                           \
	{ "writes", NULL, COLUMN_COUNT },                                                          \
	{ "syncs", NULL, COLUMN_COUNT },                                                           \
	{ "errors", NULL, COLUMN_COUNT },                                                          \
	{ "call_ns", "TIME", COLUMN_DURATION },                                                    \
	{ "read_ns", NULL, COLUMN_DURATION },                                                      \
	{ "write_ns", NULL, COLUMN_DURATION },                                                     \
	{ "sync_ns", NULL, COLUMN_DURATION },                                                      \
	{ "max_ns", NULL, COLUMN_DURATION }
/* clang-format on */

#define CALL_CELLS(scene, usage)                                                                   \
	io_call_cell(scene, io_usage_read_bytes(usage)),                                           \
		io_call_cell(scene, io_usage_write_bytes(usage)),                                  \
		io_call_cell(scene, io_usage_calls(usage)),                                        \
		io_call_cell(scene, (usage)->calls[IO_CLASS_READ]),                                \
		io_call_cell(scene, (usage)->calls[IO_CLASS_WRITE]),                               \
		io_call_cell(scene, (usage)->calls[IO_CLASS_SYNC]),                                \
		io_call_cell(scene, (usage)->failed_calls),                                        \
		io_call_cell(scene, io_usage_call_ns(usage)),                                      \
		io_call_cell(scene, (usage)->class_ns[IO_CLASS_READ]),                             \
		io_call_cell(scene, (usage)->class_ns[IO_CLASS_WRITE]),                            \
		io_call_cell(scene, (usage)->class_ns[IO_CLASS_SYNC]),                             \
		io_nonzero_cell((usage)->slowest_call_ns)

static const struct column file_columns[] = {
	CALL_COLUMNS,
	{ "block_read_bytes", "DISK READ", COLUMN_BYTES },
	{ "block_write_bytes", "DISK WRITE", COLUMN_BYTES },
	{ "kind", NULL, COLUMN_TEXT },
	{ "deleted", NULL, COLUMN_BOOL },
	{ "name", "NAME", COLUMN_PATH },
};

static const struct column descriptor_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "comm", NULL, COLUMN_TEXT },
	{ "fd", "FD", COLUMN_ID },
	{ "opened_ns", "OPENED", COLUMN_TIME },
	{ "closed_ns", "CLOSED", COLUMN_TIME },
	CALL_COLUMNS,
	{ "kind", NULL, COLUMN_TEXT },
	{ "name", "NAME", COLUMN_PATH },
};

const struct table_schema io_files_table = { "io_files", "Files, sockets and pipes",
					     TABLE_COLUMNS(file_columns), 8 };
static const struct table_schema descriptors_table = { "io_descriptors", "Descriptor lifetimes",
						       TABLE_COLUMNS(descriptor_columns), 0 };

/* Being opened, closed or mapped does not earn a file a row. */
static bool did_io(const struct io_usage *usage)
{
	return usage->calls[IO_CLASS_READ] || usage->calls[IO_CLASS_WRITE] ||
	       usage->calls[IO_CLASS_SYNC] || io_usage_block_bytes(usage);
}

static int busiest_file_first(const void *left, const void *right)
{
	const struct io_file *a = *(const void *const *)left;
	const struct io_file *b = *(const void *const *)right;
	int order = io_busiest_first(left, right);

	return order ? order : COMPARE(a->kind, b->kind);
}

static void add_file(const struct io_scene *scene, struct table *table,
		     const struct io_usage *usage, const char *kind, struct cell deleted,
		     const char *name)
{
	if (did_io(usage))
		TABLE_ROW(table, CALL_CELLS(scene, usage),
			  io_block_cell(scene, usage->block_bytes[BLOCK_READ]),
			  io_block_cell(scene, usage->block_bytes[BLOCK_WRITE]), cell_text(kind),
			  deleted, cell_text(name));
}

void io_add_files(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &io_files_table);
	const struct ledger *by_kind = scene->io->files.by_kind;
	struct io_file others[DESCRIPTOR_KINDS];
	io_rows rows = { 0 };

	/* The folded rows are ranked like any other, as together they can outweigh the rest. */
	for (int kind = 0; kind < DESCRIPTOR_KINDS; kind++) {
		others[kind] = (struct io_file){ .row.usage = by_kind[kind].others, .kind = kind };
		ARRAY_PUSH(&rows, &others[kind]);
		io_rows_gather(&rows, &by_kind[kind], did_io);
	}
	ARRAY_SORT(&rows, busiest_file_first);
	ARRAY_FOR_EACH(item, &rows) {
		const struct io_file *file = *item;

		add_file(scene, table, &file->row.usage, descriptor_kind_name(file->kind),
			 cell_if(file->name, cell_uint(file->deleted)), file->name ?: "others");
	}
	ARRAY_FREE(&rows);
	add_file(scene, table, &scene->io->lost, NULL, cell_null(), "lost events");
	io_table_show(table);
}

static bool was_called(const struct io_usage *usage)
{
	return io_usage_calls(usage);
}

void io_add_descriptors(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &descriptors_table);
	const struct ledger *lifetimes = &scene->io->descriptors.lifetimes;
	io_rows rows = io_rows_ranked(lifetimes, was_called);

	ARRAY_FOR_EACH(item, &rows) {
		const struct io_descriptor *descriptor = *item;

		TABLE_ROW(table, cell_uint(descriptor->process->pid),
			  cell_text(descriptor->process->comm), cell_uint((uint64_t)descriptor->fd),
			  cell_if(descriptor->seen_opening, cell_uint(descriptor->opened_ns)),
			  cell_if(descriptor->closed, cell_uint(descriptor->closed_ns)),
			  CALL_CELLS(scene, &descriptor->row.usage),
			  cell_text(descriptor_kind_name(descriptor->file->kind)),
			  cell_text(descriptor->file->name));
	}
	ARRAY_FREE(&rows);
	if (was_called(&lifetimes->others))
		TABLE_ROW(table, cell_null(), cell_null(), cell_null(), cell_null(), cell_null(),
			  CALL_CELLS(scene, &lifetimes->others), cell_null(), cell_text("others"));
	/* Someone who filters is looking closely. */
	if (scene->io->filters_operations || scene->io->filter->comm)
		io_table_show(table);
}
