#include "model/io/slowest.h"

static const char *copy_name(const char *name)
{
	return name ? xstrdup(name) : NULL;
}

static void truncate_to(struct io_slowest *slowest, size_t count)
{
	while (slowest->operations.count > count) {
		const struct io_operation *last =
			&slowest->operations.items[--slowest->operations.count];

		free((void *)last->comm);
		free((void *)last->file);
		free((void *)last->output_file);
	}
}

void io_slowest_clear(struct io_slowest *slowest)
{
	truncate_to(slowest, 0);
	ARRAY_FREE(&slowest->operations);
	slowest->threshold_ns = 0;
}

int io_slowest_first(const void *left, const void *right)
{
	const struct io_operation *a = left;
	const struct io_operation *b = right;

	if (io_operation_latency_ns(a) != io_operation_latency_ns(b))
		return COMPARE(io_operation_latency_ns(b), io_operation_latency_ns(a));
	return COMPARE(a->number, b->number);
}

void io_slowest_add(struct io_slowest *slowest, const struct io_operation *operation)
{
	struct io_operation copy = *operation;

	copy.comm = copy_name(operation->comm);
	copy.file = copy_name(operation->file);
	copy.output_file = copy_name(operation->output_file);
	ARRAY_PUSH(&slowest->operations, copy);
	if (slowest->operations.count < 2 * slowest->limit)
		return;
	ARRAY_SORT(&slowest->operations, io_slowest_first);
	truncate_to(slowest, slowest->limit);
	slowest->threshold_ns =
		io_operation_latency_ns(&slowest->operations.items[slowest->limit - 1]);
}
