#include "view/io/scene.h"

#include <string.h>

/* The kernel's own codes for a call that a signal interrupted, which a tracer sees. */
#define FIRST_RESTART_ERROR 512
#define LAST_RESTART_ERROR 516

struct io_scene io_scene_of(const struct view_context *context, struct report *report)
{
	const struct trace_info *trace = model_trace(context->model);

	return (struct io_scene){
		.io = model_io(context->model),
		.trace = trace,
		.report = report,
		.kernel_read_bytes = model_activity(context->model)->counters[COUNTER_DISK_READ],
		.has_calls = !trace_unavailable(trace, SOURCE_FILES),
		.has_block = !trace_unavailable(trace, SOURCE_BLOCK),
		.has_faults = !trace_unavailable(trace, SOURCE_FAULTS),
	};
}

struct table *io_table_add(const struct io_scene *scene, const struct table_schema *schema)
{
	struct table *table = report_add_table(scene->report, schema);

	table->only_notes = true;
	return table;
}

void io_table_show(struct table *table)
{
	table->only_notes = !table_row_count(table);
}

void io_note_unavailable(const struct io_scene *scene, struct table *table, enum source source,
			 const char *subject)
{
	const char *reason = trace_unavailable(scene->trace, source);

	if (reason)
		table_add_note(table, "%s unavailable: %s", subject, reason);
}

void io_rows_gather(io_rows *rows, const struct ledger *ledger,
		    bool (*wanted)(const struct io_usage *usage))
{
	for (const struct ledger_row *row = NULL; (row = ledger_next(ledger, row));)
		if (wanted(&row->usage))
			ARRAY_PUSH(rows, row);
}

int io_busiest_first(const void *left, const void *right)
{
	const struct ledger_row *a = *(const void *const *)left;
	const struct ledger_row *b = *(const void *const *)right;
	uint64_t a_weight = io_usage_weight(&a->usage);
	uint64_t b_weight = io_usage_weight(&b->usage);

	return a_weight != b_weight ? COMPARE(b_weight, a_weight) : COMPARE(a->number, b->number);
}

io_rows io_rows_ranked(const struct ledger *ledger, bool (*wanted)(const struct io_usage *usage))
{
	io_rows rows = { 0 };

	io_rows_gather(&rows, ledger, wanted);
	ARRAY_SORT(&rows, io_busiest_first);
	return rows;
}

static int by_disk_and_number(const void *left, const void *right)
{
	const struct io_device *a = *(const void *const *)left;
	const struct io_device *b = *(const void *const *)right;

	if (a->disk != b->disk)
		return COMPARE(a->disk, b->disk);
	if ((a->number == a->disk) != (b->number == b->disk))
		return a->number == a->disk ? -1 : 1;
	return COMPARE(a->number, b->number);
}

io_rows io_devices_in_order(const struct io_model *io)
{
	io_rows rows = { 0 };
	size_t position = 0;

	for (const void *device; (device = id_map_next(&io->devices.by_number, &position));)
		ARRAY_PUSH(&rows, device);
	ARRAY_SORT(&rows, by_disk_and_number);
	return rows;
}

struct cell io_error_cell(uint32_t error)
{
	if (!error)
		return cell_null();
	if (error >= FIRST_RESTART_ERROR && error <= LAST_RESTART_ERROR)
		return cell_text("ERESTARTSYS");

	const char *name = strerrorname_np((int)error);

	return cell_text(name ? name : "unknown");
}
