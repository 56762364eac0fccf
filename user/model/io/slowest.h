/* The slowest operations of a stream. Among equals, the earliest are kept. */
#pragma once

#include "model/io/operation.h"

/* Zeroed but for its limit, it is empty. */
struct io_slowest {
	size_t limit;
	uint64_t threshold_ns; /* what an operation must exceed to be worth offering */
	ARRAY(struct io_operation) operations; /* includes the slowest; sort it and cut it */
};

void io_slowest_clear(struct io_slowest *slowest);
/* Copies the operation's names. */
void io_slowest_add(struct io_slowest *slowest, const struct io_operation *operation);

/* Compares two struct io_operation for qsort(). */
int io_slowest_first(const void *left, const void *right);
