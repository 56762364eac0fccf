#include "model/stack/tally.h"

static uint64_t key_of(uint32_t group, uint32_t stack)
{
	return (uint64_t)group << 32 | stack;
}

void tally_clear(struct tally *tally)
{
	id_map_clear(&tally->rows, free);
	tally->latest = NULL;
}

struct tally_row *tally_row_for(struct tally *tally, uint32_t group, uint32_t stack)
{
	struct tally_row *row = id_map_get(&tally->rows, key_of(group, stack));

	if (!row && stack && tally->rows.count >= TALLY_MAX_ROWS) {
		stack = 0;
		row = id_map_get(&tally->rows, key_of(group, stack));
	}
	if (row)
		return row;
	row = NEW(struct tally_row);
	row->group = group;
	row->stack = stack;
	id_map_put(&tally->rows, key_of(group, stack), row);
	return row;
}

uint64_t tally_total(const struct tally *tally, uint32_t group, unsigned value)
{
	size_t position = 0;
	uint64_t total = 0;

	for (const struct tally_row *row; (row = id_map_next(&tally->rows, &position));)
		total += row->group == group ? row->values.of[value] : 0;
	return total;
}

static int compare_rows(const void *left, const void *right, void *key)
{
	const struct tally_row *a = left;
	const struct tally_row *b = right;
	int order = COMPARE(b->values.of[*(unsigned *)key], a->values.of[*(unsigned *)key]);

	for (unsigned i = 0; !order && i < TALLY_VALUES; i++)
		order = COMPARE(b->values.of[i], a->values.of[i]);
	return order ? order : COMPARE(key_of(a->group, a->stack), key_of(b->group, b->stack));
}

tally_rows tally_list(const struct tally *tally, unsigned key)
{
	tally_rows rows = { 0 };
	size_t position = 0;

	for (const struct tally_row *row; (row = id_map_next(&tally->rows, &position));)
		ARRAY_PUSH(&rows, *row);
	if (rows.count)
		qsort_r(rows.items, rows.count, sizeof(*rows.items), compare_rows, &key);
	return rows;
}
