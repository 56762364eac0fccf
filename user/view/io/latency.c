/* The latency view: statistics, histograms and errors of calls and requests, and the slowest. */
#include <inttypes.h>
#include <math.h>

#include "base/cleanup.h"
#include "event/names.h"
#include "view/io/tables.h"

/* clang-format off */
#define STATISTICS_COLUMNS                                                                         \
	{ "count", "COUNT", COLUMN_COUNT },                                                        \
	{ "min_ns", "MIN", COLUMN_DURATION },                                                      \
	{ "mean_ns", "MEAN", COLUMN_DURATION },                                                    \
	{ "p50_ns", "P50", COLUMN_DURATION },                                                      \
	{ "p99_ns", "P99", COLUMN_DURATION },                                                      \
	{ "max_ns", "MAX", COLUMN_DURATION },                                                      \
	{ "stdev_ns", "STDEV", COLUMN_DURATION },                                                  \
	{ "total_ns", "TOTAL", COLUMN_DURATION }
/* clang-format on */

#define STATISTICS_CELLS(histogram)                                                                \
	cell_uint((histogram)->count), timed_cell(histogram, (histogram)->min),                    \
		io_mean_cell((histogram)->sum, (histogram)->count),                                \
		timed_cell(histogram, histogram_percentile(histogram, 50)),                        \
		timed_cell(histogram, histogram_percentile(histogram, 99)),                        \
		timed_cell(histogram, (histogram)->max), deviation_cell(histogram),                \
		cell_uint((histogram)->sum)

static const struct column class_columns[] = {
	{ "class", "CLASS", COLUMN_TEXT },
	STATISTICS_COLUMNS,
	{ "errors", "ERRORS", COLUMN_COUNT },
};

static const struct column call_columns[] = {
	{ "name", "CALL", COLUMN_TEXT },      { "class", NULL, COLUMN_TEXT },
	{ "kind", "ON", COLUMN_TEXT },        STATISTICS_COLUMNS,
	{ "errors", "ERRORS", COLUMN_COUNT },
};

static const struct column disk_columns[] = {
	{ "name", "DISK", COLUMN_TEXT },
	{ "operation", "OPERATION", COLUMN_TEXT },
	STATISTICS_COLUMNS,
};

static const struct column histogram_columns[] = {
	{ "name", NULL, COLUMN_TEXT },
	{ "operation", NULL, COLUMN_TEXT },
	{ NULL, "OF", COLUMN_TEXT },
	{ "from_ns", "FROM", COLUMN_DURATION },
	{ "below_ns", "BELOW", COLUMN_DURATION },
	{ "count", "COUNT", COLUMN_COUNT },
	{ NULL, "", COLUMN_BAR },
};

static const struct column error_columns[] = {
	{ "name", "CALL", COLUMN_TEXT },
	{ "error", "ERROR", COLUMN_TEXT },
	{ "errno", NULL, COLUMN_ID },
	{ "count", "COUNT", COLUMN_COUNT },
};

const struct table_schema latency_classes_table = { "latency_classes", "Latency of system calls",
						    TABLE_COLUMNS(class_columns), TABLE_ALL_ROWS };
static const struct table_schema calls_table = { "latency_calls",
						 "Latency by call and kind of descriptor",
						 TABLE_COLUMNS(call_columns), 0 };
const struct table_schema latency_disks_table = { "latency_disks",
						  "Latency of disks, from issue to completion",
						  TABLE_COLUMNS(disk_columns), TABLE_ALL_ROWS };
static const struct table_schema queues_table = { "latency_queues",
						  "Time in queues, from submission to issue",
						  TABLE_COLUMNS(disk_columns), TABLE_ALL_ROWS };
const struct table_schema latency_histograms_table = { "latency_histograms", "Latency histograms",
						       TABLE_COLUMNS(histogram_columns),
						       TABLE_ALL_ROWS };
static const struct table_schema errors_table = { "latency_errors", "Failed calls",
						  TABLE_COLUMNS(error_columns), 0 };

static struct cell timed_cell(const struct histogram *histogram, uint64_t value)
{
	return cell_if(histogram->count, cell_uint(value));
}

static struct cell deviation_cell(const struct histogram *histogram)
{
	return cell_if(histogram->count > 1,
		       cell_uint((uint64_t)llround(histogram_sample_deviation(histogram))));
}

/* A row for each power of two from the least value to the greatest. */
static void add_histogram(struct table *table, const char *name, const char *operation,
			  const struct histogram *histogram)
{
	AUTO_FREE char *label = xasprintf("%s %s", name, operation);
	uint64_t tallest = 0;

	for (unsigned bits = 0; bits <= 64; bits++)
		tallest = MAX(tallest, histogram_count_with_bits(histogram, bits));
	for (uint64_t bits = 0, seen = 0; seen < histogram->count; bits++) {
		uint64_t count = histogram_count_with_bits(histogram, bits);
		uint64_t from = bits ? UINT64_C(1) << (bits - 1) : 0;

		seen += count;
		if (seen)
			TABLE_ROW(table, cell_text(name), cell_text(operation),
				  cell_text(seen == count ? label : ""), cell_uint(from),
				  io_nonzero_cell(bits ? 2 * from : 1), cell_uint(count),
				  cell_ratio(count, tallest));
	}
}

static void add_class(struct table *classes, struct table *histograms, const struct io_calls *calls,
		      enum io_class class)
{
	struct histogram latency = { 0 };
	uint64_t errors = 0;

	for (int call = 0; call < IO_CALLS; call++) {
		for (int kind = 0; io_call_class(call) == class && kind < DESCRIPTOR_KINDS;
		     kind++) {
			histogram_merge(&latency, &calls->statistics[call][kind].latency_ns);
			errors += calls->statistics[call][kind].errors;
		}
	}
	if (latency.count || errors)
		TABLE_ROW(classes, cell_text(io_class_name(class)), STATISTICS_CELLS(&latency),
			  cell_uint(errors));
	add_histogram(histograms, "calls", io_class_name(class), &latency);
	histogram_clear(&latency);
}

struct call_row {
	enum io_call call;
	enum descriptor_kind kind;
	const struct io_call_statistics *statistics;
};

static int most_time_first(const void *left, const void *right)
{
	const struct call_row *a = left;
	const struct call_row *b = right;
	int order = COMPARE(b->statistics->latency_ns.sum, a->statistics->latency_ns.sum);

	if (order)
		return order;
	return a->call != b->call ? COMPARE(a->call, b->call) : COMPARE(a->kind, b->kind);
}

static void add_calls(struct table *table, const struct io_calls *calls)
{
	ARRAY(struct call_row) rows = { 0 };

	for (int call = 0; call < IO_CALLS; call++)
		for (int kind = 0; kind < DESCRIPTOR_KINDS; kind++)
			ARRAY_PUSH(&rows,
				   (struct call_row){ call, kind, &calls->statistics[call][kind] });
	ARRAY_SORT(&rows, most_time_first);
	ARRAY_FOR_EACH(row, &rows)
		if (row->statistics->latency_ns.count || row->statistics->errors)
			TABLE_ROW(table, cell_text(io_call_name(row->call)),
				  cell_text(io_class_name(io_call_class(row->call))),
				  cell_text(descriptor_kind_name(row->kind)),
				  STATISTICS_CELLS(&row->statistics->latency_ns),
				  cell_uint(row->statistics->errors));
	ARRAY_FREE(&rows);
}

static void add_disk(struct table *disks, struct table *queues, struct table *histograms,
		     const struct io_device *disk)
{
	for (int operation = 0; operation < BLOCK_OPERATIONS; operation++) {
		const char *name = block_operation_name(operation);

		if (!disk->device_ns[operation].count)
			continue;
		TABLE_ROW(disks, cell_text(disk->name), cell_text(name),
			  STATISTICS_CELLS(&disk->device_ns[operation]));
		TABLE_ROW(queues, cell_text(disk->name), cell_text(name),
			  STATISTICS_CELLS(&disk->queue_ns[operation]));
		add_histogram(histograms, disk->name, name, &disk->device_ns[operation]);
	}
}

static void note_untimed(struct table *table, const struct io_usage *total)
{
	uint64_t requests = io_usage_requests(total);

	if (requests > total->timed_requests)
		table_add_note(table,
			       "Left out: %" PRIu64 " of %" PRIu64
			       " requests, whose completion was not seen.",
			       requests - total->timed_requests, requests);
}

static void add_statistics(const struct io_scene *scene)
{
	struct table *classes = io_table_add(scene, &latency_classes_table);
	struct table *calls = io_table_add(scene, &calls_table);
	struct table *disks = io_table_add(scene, &latency_disks_table);
	struct table *queues = io_table_add(scene, &queues_table);
	struct table *histograms = io_table_add(scene, &latency_histograms_table);
	io_rows devices = io_devices_in_order(scene->io);

	for (int number = 0; number < IO_CLASSES; number++)
		add_class(classes, histograms, &scene->io->calls, number);
	add_calls(calls, &scene->io->calls);
	ARRAY_FOR_EACH(device, &devices)
		add_disk(disks, queues, histograms, *device);
	ARRAY_FREE(&devices);
	io_note_unavailable(scene, classes, SOURCE_FILES, "System call latency");
	io_note_unavailable(scene, disks, SOURCE_BLOCK, "Disk latency");
	note_untimed(disks, &scene->io->total);
	if ((scene->has_calls || scene->has_block) && !table_row_count(histograms))
		table_add_note(classes, "No I/O was timed.");
	io_table_show(classes);
	io_table_show(calls);
	io_table_show(disks);
	io_table_show(queues);
	io_table_show(histograms);
}

static int commonest_first(const void *left, const void *right)
{
	const struct io_call_errors *a = *(const void *const *)left;
	const struct io_call_errors *b = *(const void *const *)right;

	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	return a->call != b->call ? COMPARE(a->call, b->call) : COMPARE(a->error, b->error);
}

static void add_errors(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &errors_table);
	io_rows rows = { 0 };
	size_t position = 0;

	for (const void *errors; (errors = id_map_next(&scene->io->calls.errors, &position));)
		ARRAY_PUSH(&rows, errors);
	ARRAY_SORT(&rows, commonest_first);
	ARRAY_FOR_EACH(item, &rows) {
		const struct io_call_errors *errors = *item;

		TABLE_ROW(table, cell_text(io_call_name(errors->call)),
			  io_error_cell(errors->error), cell_uint(errors->error),
			  cell_uint(errors->count));
	}
	ARRAY_FREE(&rows);
	io_table_show(table);
}

static void render_latency(const struct view_context *context, struct report *report)
{
	struct io_scene scene = io_scene_of(context, report);

	add_statistics(&scene);
	add_errors(&scene);
	io_add_slowest(&scene);
}

const struct view latency_view = {
	.name = "latency",
	.summary = "latency of I/O calls and disks, with histograms and the slowest",
	.render = render_latency,
};
