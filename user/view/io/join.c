/* The tables that join block requests to their process, file and reason. */
#include "event/names.h"
#include "view/io/tables.h"

/* Text mentions a file that was read this many times over, if the excess is large enough. */
#define NOTABLE_AMPLIFICATION 2
#define NOTABLE_EXCESS_BYTES MIB

static const struct column reason_columns[] = {
	{ "reason", "REASON", COLUMN_TEXT },      { "charged_to", "CHARGED TO", COLUMN_TEXT },
	{ "read_bytes", "READ", COLUMN_BYTES },   { "write_bytes", "WRITTEN", COLUMN_BYTES },
	{ "requests", "REQUESTS", COLUMN_COUNT }, { "mean_ns", "MEAN", COLUMN_DURATION },
};

static const struct column cause_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "comm", "COMMAND", COLUMN_TEXT },
	{ "reason", "REASON", COLUMN_TEXT },
	{ "charged_to", NULL, COLUMN_TEXT },
	{ "read_bytes", "READ", COLUMN_BYTES },
	{ "write_bytes", "WRITTEN", COLUMN_BYTES },
	{ "requests", "REQUESTS", COLUMN_COUNT },
	{ "mean_ns", NULL, COLUMN_DURATION },
	{ "file", "FILE", COLUMN_PATH },
};

static const struct column amplification_columns[] = {
	{ "demanded_bytes", "DEMANDED", COLUMN_BYTES },
	{ "block_read_bytes", "DISK READ", COLUMN_BYTES },
	{ "amplification", "TIMES", COLUMN_REAL },
	{ "faulted_bytes", NULL, COLUMN_BYTES },
	{ "readahead_bytes", NULL, COLUMN_BYTES },
	{ "major_faults", "MAJOR FAULTS", COLUMN_COUNT },
	{ "fault_requests", NULL, COLUMN_COUNT },
	{ "fault_wait_ns", "WAIT", COLUMN_DURATION },
	{ "read_ahead_kb", "READ_AHEAD_KB", COLUMN_ID },
	{ "name", "FILE", COLUMN_PATH },
};

const struct table_schema io_reasons_table = { "io_reasons", "Why the disks were used",
					       TABLE_COLUMNS(reason_columns), TABLE_ALL_ROWS };
static const struct table_schema causes_table = { "io_causes",
						  "Disk I/O by process, reason and file",
						  TABLE_COLUMNS(cause_columns), 5 };
const struct table_schema io_amplification_table = { "io_amplification", "Read amplification",
						     TABLE_COLUMNS(amplification_columns), 3 };

#define BLOCK_CELLS(usage)                                                                         \
	cell_uint((usage)->block_bytes[BLOCK_READ]), cell_uint((usage)->block_bytes[BLOCK_WRITE]), \
		cell_uint(io_usage_requests(usage)),                                               \
		io_mean_cell((usage)->device_ns, (usage)->timed_requests)

static bool used_disks(const struct io_usage *usage)
{
	return io_usage_block_bytes(usage) || io_usage_requests(usage);
}

static struct io_usage sum_with_basis(const struct io_causes *causes, enum io_basis basis)
{
	struct io_usage sum = { 0 };

	for (int reason = 0; reason < BLOCK_REASONS; reason++)
		io_usage_add(&sum, &causes->by_reason[reason][basis]);
	return sum;
}

void io_add_reasons(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &io_reasons_table);
	const struct io_causes *causes = &scene->io->causes;
	struct io_usage unattributed = sum_with_basis(causes, BASIS_NONE);

	for (int reason = 0; reason < BLOCK_REASONS; reason++)
		for (int basis = 0; basis < BASIS_NONE; basis++)
			if (used_disks(&causes->by_reason[reason][basis]))
				TABLE_ROW(table, cell_text(block_reason_name(reason)),
					  cell_text(io_basis_name(basis)),
					  BLOCK_CELLS(&causes->by_reason[reason][basis]));
	if (used_disks(&scene->io->lost))
		TABLE_ROW(table, cell_text("lost events"), cell_text("process"),
			  BLOCK_CELLS(&scene->io->lost));
	if (table_row_count(table) || used_disks(&unattributed))
		TABLE_ROW(table, cell_text("unattributed"), cell_text(io_basis_name(BASIS_NONE)),
			  BLOCK_CELLS(&unattributed));
	io_table_show(table);
}

static void add_ownerless(struct table *table, const char *label, const char *charged_to,
			  const struct io_usage *usage)
{
	if (used_disks(usage))
		TABLE_ROW(table, cell_null(), cell_text(label), cell_null(), cell_text(charged_to),
			  BLOCK_CELLS(usage), cell_null());
}

void io_add_causes(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &causes_table);
	const struct io_causes *causes = &scene->io->causes;
	io_rows rows = io_rows_ranked(&causes->rows, used_disks);
	struct io_usage journal = sum_with_basis(causes, BASIS_JOURNAL);
	struct io_usage unattributed = sum_with_basis(causes, BASIS_NONE);

	ARRAY_FOR_EACH(item, &rows) {
		const struct io_cause *cause = *item;

		TABLE_ROW(table, cell_uint(cause->process->pid), cell_text(cause->process->comm),
			  cell_text(block_reason_name(cause->reason)),
			  cell_text(io_basis_name(cause->basis)), BLOCK_CELLS(&cause->row.usage),
			  cell_text(cause->file ? cause->file->name : NULL));
	}
	if (rows.count)
		io_table_show(table);
	ARRAY_FREE(&rows);
	add_ownerless(table, "others", NULL, &causes->rows.others);
	add_ownerless(table, "lost events", "process", &scene->io->lost);
	add_ownerless(table, "journal", io_basis_name(BASIS_JOURNAL), &journal);
	add_ownerless(table, "unattributed", io_basis_name(BASIS_NONE), &unattributed);
}

/* AIO and io_uring make no read call, but a direct read fetches only what was asked for. */
static uint64_t demanded_bytes(const struct io_usage *usage)
{
	return MAX(io_usage_read_bytes(usage), usage->direct_read_bytes) + usage->faulted_bytes;
}

static uint64_t excess_bytes(const struct io_usage *usage)
{
	uint64_t demanded = demanded_bytes(usage);
	uint64_t read = usage->block_bytes[BLOCK_READ];

	return demanded && read > demanded ? read - demanded : 0;
}

static bool read_from_disk(const struct io_usage *usage)
{
	return usage->block_bytes[BLOCK_READ];
}

static int most_excess_first(const void *left, const void *right)
{
	const struct ledger_row *a = *(const void *const *)left;
	const struct ledger_row *b = *(const void *const *)right;
	int order = COMPARE(excess_bytes(&b->usage), excess_bytes(&a->usage));

	return order ? order : io_busiest_first(left, right);
}

/* Returns whether the row is worth a reader's attention. */
static bool add_amplification(const struct io_scene *scene, struct table *table,
			      const struct io_file *file)
{
	const struct io_usage *usage = &file->row.usage;
	const struct io_device *disk = id_map_get(&scene->io->devices.by_number, file->disk);
	uint64_t demanded = scene->has_calls && scene->has_faults ? demanded_bytes(usage) : 0;
	uint64_t read = usage->block_bytes[BLOCK_READ];

	TABLE_ROW(table, io_nonzero_cell(demanded), cell_uint(read), cell_ratio(read, demanded),
		  cell_if(scene->has_faults, cell_uint(usage->faulted_bytes)),
		  cell_uint(usage->readahead_bytes),
		  cell_if(scene->has_faults, cell_uint(usage->major_faults)),
		  cell_uint(usage->fault_requests), cell_uint(usage->fault_wait_ns),
		  disk && disk->named ? cell_uint(disk->read_ahead_kb) : cell_null(),
		  cell_text(file->name));
	return demanded && read / NOTABLE_AMPLIFICATION >= demanded &&
	       excess_bytes(usage) >= NOTABLE_EXCESS_BYTES;
}

void io_add_amplification(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &io_amplification_table);
	io_rows rows = { 0 };
	bool notable = false;

	io_rows_gather(&rows, &scene->io->files.by_kind[DESCRIPTOR_DISK], read_from_disk);
	ARRAY_SORT(&rows, most_excess_first);
	ARRAY_FOR_EACH(file, &rows)
		notable |= add_amplification(scene, table, *file);
	ARRAY_FREE(&rows);
	if (!notable)
		return;
	table_add_note(table, "An upper bound: pages mapped around a fault can be used unseen.");
	io_table_show(table);
}
