/* The tables of the slowest calls and requests. */
#include "event/names.h"
#include "view/io/operations.h"
#include "view/io/tables.h"

static const struct table_schema slowest_calls_table = {
	"slowest_calls", "Slowest calls, with waits on sockets and pipes",
	TABLE_COLUMNS(io_operation_columns), 5
};
static const struct table_schema slowest_file_calls_table = {
	"slowest_file_calls", "Slowest calls on files", TABLE_COLUMNS(io_operation_columns), 0
};
static const struct table_schema slowest_requests_table = {
	"slowest_requests", "Slowest block requests", TABLE_COLUMNS(io_operation_columns), 0
};

/* The slowest of each set, in one order. Calls have a set for each class. */
static struct table *add_slowest(const struct io_scene *scene, const struct table_schema *schema,
				 const struct io_slowest *sets, size_t count)
{
	struct table *table = io_table_add(scene, schema);
	ARRAY(struct io_operation) operations = { 0 };
	size_t listed[IO_CLASSES] = { 0 };

	for (size_t set = 0; set < count; set++)
		ARRAY_FOR_EACH(operation, &sets[set].operations)
			ARRAY_PUSH(&operations, *operation);
	ARRAY_SORT(&operations, io_slowest_first);
	ARRAY_FOR_EACH(operation, &operations) {
		const struct event *event = &operation->event;
		size_t set = count > 1 ? io_call_class(event->io_call.call) : 0;

		if (listed[set]++ < sets[set].limit)
			io_add_operation(table, scene->io, operation);
	}
	ARRAY_FREE(&operations);
	return table;
}

static uint64_t greatest_latency_ns(const struct table *table)
{
	return table_row_count(table) ? table_cell(table, 0, "latency_ns")->unsigned_value : 0;
}

void io_add_slowest(const struct io_scene *scene)
{
	const struct io_model *io = scene->io;
	struct table *files =
		add_slowest(scene, &slowest_file_calls_table, &io->slowest_file_calls, 1);
	struct table *calls =
		add_slowest(scene, &slowest_calls_table, io->slowest_calls, IO_CLASSES);
	struct table *requests =
		add_slowest(scene, &slowest_requests_table, &io->slowest_requests, 1);

	io_table_show(files);
	/* Otherwise it would begin by repeating the table above. */
	if (greatest_latency_ns(calls) > greatest_latency_ns(files))
		io_table_show(calls);
	io_table_show(requests);
}
