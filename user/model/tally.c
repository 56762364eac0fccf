#include "model/tally.h"

static uint64_t key_of(uint32_t group, uint32_t stack)
{
	return (uint64_t)group << 32 | stack;
}

static struct tally_row *add_row(struct tally *tally, uint32_t group, uint32_t stack)
{
	struct tally_row *row = NEW(struct tally_row);

	row->group = group;
	row->stack = stack;
	id_map_put(&tally->rows, key_of(group, stack), row);
	return row;
}

static void add_values(struct tally_values *sum, const struct tally_values *values, uint64_t weight)
{
	for (unsigned i = 0; i < TALLY_VALUES; i++)
		sum->of[i] += values->of[i] * weight;
}

void tally_clear(struct tally *tally)
{
	id_map_clear(&tally->rows, free);
}

void tally_add(struct tally *tally, uint32_t group, struct stack_sample sample,
	       const struct tally_values *values)
{
	struct tally_row *row = id_map_get(&tally->rows, key_of(group, 0));

	add_values(&(row ? row : add_row(tally, group, 0))->values, values, 1);
	if (!sample.stack)
		return;
	row = id_map_get(&tally->rows, key_of(group, sample.stack));
	if (!row && tally->rows.count >= TALLY_MAX_ROWS)
		return;
	row = row ? row : add_row(tally, group, sample.stack);
	add_values(&row->values, values, MAX(sample.weight, 1));
	row->scaled |= sample.weight > 1;
}

struct tally_values tally_total(const struct tally *tally, uint32_t group)
{
	const struct tally_row *row = id_map_get(&tally->rows, key_of(group, 0));

	return row ? row->values : (struct tally_values){ 0 };
}

static int compare_keys(const void *left, const void *right)
{
	const struct tally_row *a = left;
	const struct tally_row *b = right;

	return COMPARE(key_of(a->group, a->stack), key_of(b->group, b->stack));
}

static int compare_values(const void *left, const void *right, void *key)
{
	const uint64_t *a = ((const struct tally_row *)left)->values.of;
	const uint64_t *b = ((const struct tally_row *)right)->values.of;
	int order = COMPARE(b[*(unsigned *)key], a[*(unsigned *)key]);

	for (unsigned i = 0; !order && i < TALLY_VALUES; i++)
		order = COMPARE(b[i], a[i]);
	return order ? order : compare_keys(left, right);
}

/* rows[0] has a group's totals, and is left with what the other rows do not account for. */
static void share_out(struct tally_row *rows, size_t count)
{
	for (unsigned value = 0; value < TALLY_VALUES; value++) {
		uint64_t *total = &rows[0].values.of[value];
		unsigned __int128 claimed = 0;

		for (size_t i = 1; i < count; i++)
			claimed += rows[i].values.of[value];
		for (size_t i = 1; i < count; i++) {
			uint64_t *share = &rows[i].values.of[value];
			uint64_t claim = *share;

			if (claimed > *total)
				*share = (unsigned __int128)claim * *total / claimed;
			claimed -= claim;
			*total -= *share;
			rows[0].scaled |= rows[i].scaled;
		}
	}
}

static bool is_zero(const struct tally_values *values)
{
	return memcmp(values, &(struct tally_values){ 0 }, sizeof(*values)) == 0;
}

tally_rows tally_estimate(const struct tally *tally, unsigned key)
{
	tally_rows rows = { 0 };
	size_t position = 0;
	size_t kept = 0;

	for (const struct tally_row *row; (row = id_map_next(&tally->rows, &position));)
		ARRAY_PUSH(&rows, *row);
	ARRAY_SORT(&rows, compare_keys);
	for (size_t first = 0, end; first < rows.count; first = end) {
		for (end = first + 1; end < rows.count && rows.items[end].stack;)
			end++;
		share_out(&rows.items[first], end - first);
	}
	for (size_t i = 0; i < rows.count; i++)
		if (!is_zero(&rows.items[i].values))
			rows.items[kept++] = rows.items[i];
	rows.count = kept;
	if (rows.count)
		qsort_r(rows.items, rows.count, sizeof(*rows.items), compare_values, &key);
	return rows;
}
