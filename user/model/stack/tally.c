#include "model/stack/tally.h"

static uint64_t key_of(uint32_t group, uint32_t stack)
{
	return (uint64_t)group << 32 | stack;
}

void tally_clear(struct tally *tally)
{
	id_map_clear(&tally->rows, free);
	*tally = (struct tally){ 0 };
}

static struct tally_row *row_of(struct tally *tally, uint32_t group, uint32_t stack)
{
	struct tally_row *row = id_map_get(&tally->rows, key_of(group, stack));

	if (row)
		return row;
	row = NEW(struct tally_row);
	row->group = group;
	row->stack = stack;
	id_map_put(&tally->rows, key_of(group, stack), row);
	return row;
}

static void move_row(struct tally *tally, const struct tally_row *row, uint32_t group,
		     uint32_t stack)
{
	free(id_map_remove(&tally->rows, key_of(row->group, row->stack)));

	struct tally_row *heir = row_of(tally, group, stack);

	for (unsigned i = 0; i < TALLY_VALUES; i++)
		heir->values.of[i] += row->values.of[i];
	tally->latest = NULL;
}

static void fold_lighter_half(struct tally *tally)
{
	tally_rows rows = tally_list(tally, 0);

	for (size_t i = rows.count / 2; i < rows.count; i++)
		if (rows.items[i].stack)
			move_row(tally, &rows.items[i], rows.items[i].group, 0);
	tally->was_full = true;
	tally->fold_at = tally->rows.count + TALLY_MAX_ROWS / 2;
	ARRAY_FREE(&rows);
}

struct tally_row *tally_row_for(struct tally *tally, uint32_t group, uint32_t stack)
{
	if (tally->rows.count >= MAX(tally->fold_at, TALLY_MAX_ROWS))
		fold_lighter_half(tally);
	return row_of(tally, group, stack);
}

void tally_drop_stacks(struct tally *tally, const struct stack_set *dropped, bool if_grouped)
{
	tally_rows rows = tally_list(tally, 0);

	ARRAY_FOR_EACH(row, &rows) {
		uint32_t group = if_grouped && stack_set_has(dropped, row->group) ? 0 : row->group;
		uint32_t stack = stack_set_has(dropped, row->stack) ? 0 : row->stack;

		if (group != row->group || stack != row->stack) {
			move_row(tally, row, group, stack);
			tally->was_full = true;
		}
	}
	ARRAY_FREE(&rows);
}

void tally_mark_heaviest(const struct tally *tally, size_t count, struct stack_set *stacks)
{
	tally_rows rows = tally_list(tally, 0);

	for (size_t i = 0; i < MIN(count, rows.count); i++)
		stack_set_add(stacks, rows.items[i].stack);
	ARRAY_FREE(&rows);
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
