/*
 * Sums by group and stack, where only a sample of the events has a stack. Each group's totals are
 * exact, and the stacks get shares of them by their weights.
 */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/id_map.h"

#define TALLY_VALUES 4
#define TALLY_MAX_ROWS 32768 /* stacks beyond these go with the events that have none */

/* An event's stack, or 0, and the number of events that it stands for. */
struct stack_sample {
	uint32_t stack, weight;
};

struct tally_values {
	uint64_t of[TALLY_VALUES];
};

struct tally_row {
	uint32_t group, stack;
	bool scaled; /* an estimate from a sample */
	struct tally_values values;
};

/* A zeroed tally is empty. */
struct tally {
	struct id_map rows; /* the one with stack 0 has the totals of its group */
};

typedef ARRAY(struct tally_row) tally_rows;

/* Leaves the tally empty and usable. */
void tally_clear(struct tally *tally);
void tally_add(struct tally *tally, uint32_t group, struct stack_sample sample,
	       const struct tally_values *values);

struct tally_values tally_total(const struct tally *tally, uint32_t group);
/*
 * Rows that add up to the totals, largest first by value @key and then by the others in order. What
 * no stack stands for is in a row with stack 0. The caller frees the array.
 */
tally_rows tally_estimate(const struct tally *tally, unsigned key);
