/* Sums by group and stack. A group's totals are exact, however few of its events had stacks. */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "event/trace.h"
#include "model/stack/stack_sample.h"

#define TALLY_VALUES 3
#define TALLY_MAX_ROWS 32768 /* then the lighter half goes with the events that have no stack */

struct tally_values {
	uint64_t of[TALLY_VALUES];
};

struct tally_row {
	uint32_t group, stack;
	bool scaled; /* some of its events borrowed the stack */
	struct tally_values values;
};

/* A zeroed tally is empty. */
struct tally {
	struct id_map rows;
	struct tally_row *latest;
	size_t fold_at;
	bool was_full;
};

typedef ARRAY(struct tally_row) tally_rows;

/* Leaves the tally empty and usable. */
void tally_clear(struct tally *tally);

/* Adds the row if need be. */
struct tally_row *tally_row_for(struct tally *tally, uint32_t group, uint32_t stack);

static inline void tally_add(struct tally *tally, uint32_t group, struct stack_sample sample,
			     const struct tally_values *values)
{
	struct tally_row *row = tally->latest;

	if (!row || row->group != group || row->stack != sample.stack)
		row = tally->latest = tally_row_for(tally, group, sample.stack);
	for (unsigned i = 0; i < TALLY_VALUES; i++)
		row->values.of[i] += values->of[i];
	row->scaled |= sample.borrowed;
}

/* Moves the sums of @dropped stacks to stack 0; and those of such groups too, @if_grouped by stack.
 */
void tally_drop_stacks(struct tally *tally, const struct stack_set *dropped, bool if_grouped);
/* Adds the stacks of the @count heaviest rows to @stacks. */
void tally_mark_heaviest(const struct tally *tally, size_t count, struct stack_set *stacks);

uint64_t tally_total(const struct tally *tally, uint32_t group, unsigned value);
/* Largest first, by value @key and then by the others in order. The caller frees the array. */
tally_rows tally_list(const struct tally *tally, unsigned key);
