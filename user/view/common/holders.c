#include "view/common/holders.h"

#include <string.h>

static int by_holder(const struct holding *a, const struct holding *b)
{
	return COMPARE(a->stack, b->stack) ?: COMPARE(a->agent, b->agent) ?: a->stack ? 0 : strcmp(a->name, b->name);
}

static int by_holder_and_process(const void *left, const void *right)
{
	const struct holding *a = *(const void *const *)left;
	const struct holding *b = *(const void *const *)right;

	return by_holder(a, b) ?: COMPARE(a->pid, b->pid) ?: strcmp(a->name, b->name);
}

static void merge(struct peak_holder *holder, const struct holding *row, struct held held)
{
	if (!holder->processes || holder->latest_pid != row->pid) {
		holder->processes++;
		holder->latest_pid = row->pid;
		holder->in_latest = 0;
	}
	if (!holder->name || held.resident_bytes > holder->resident_bytes) {
		holder->name = row->name;
		holder->is_file = row->is_file;
	}
	holder->in_latest += held.resident_bytes;
	if (holder->in_latest >= holder->most_in_one) {
		holder->most_in_one = holder->in_latest;
		holder->pid = row->pid;
	}
	holder->estimated |= row->estimated;
	holder->resident_bytes += held.resident_bytes;
	holder->mapped_bytes += held.mapped_bytes;
	holder->grown_bytes += saturating_subtract(held.resident_bytes, row->start_bytes);
	holder->recent_bytes += saturating_subtract(held.resident_bytes, row->marked_bytes[0]);
}

static peak_holders gather(const struct holdings *holdings)
{
	ARRAY(const void *) rows = { 0 };
	peak_holders holders = { 0 };

	HOLDINGS_FOR_EACH(row, holdings)
		if (holding_at_peak(holdings, row).mapped_bytes)
			ARRAY_PUSH(&rows, row);
	ARRAY_SORT(&rows, by_holder_and_process);
	for (size_t i = 0; i < rows.count; i++) {
		const struct holding *row = rows.items[i];

		if (!i || by_holder(rows.items[i - 1], row) != 0)
			ARRAY_PUSH(&holders, (struct peak_holder){ .stack = row->stack,
								   .agent = row->agent });
		merge(&holders.items[holders.count - 1], row, holding_at_peak(holdings, row));
	}
	ARRAY_FREE(&rows);
	return holders;
}

static uint64_t part_of(uint64_t amount, uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((__uint128_t)MIN(amount, whole) * part / whole) : 0;
}

/* Reclaim had taken pages that the mirror still listed, and it takes those of files first. */
static void take_off_reclaimed(peak_holders *holders, uint64_t surplus)
{
	for (int any = 0; any <= 1; any++) {
		uint64_t whole = 0;

		ARRAY_FOR_EACH(holder, holders)
			whole += any || holder->is_file ? holder->resident_bytes : 0;
		ARRAY_FOR_EACH(holder, holders)
			if (any || holder->is_file)
				holder->resident_bytes -=
					part_of(surplus, holder->resident_bytes, whole);
		surplus = saturating_subtract(surplus, whole);
	}
}

/* What is counted twice is among what each stack has outside its largest process. */
static void estimate_real(peak_holders *holders, uint64_t repeated)
{
	uint64_t whole = 0;

	ARRAY_FOR_EACH(holder, holders)
		whole += saturating_subtract(holder->resident_bytes, holder->most_in_one);
	ARRAY_FOR_EACH(holder, holders)
		holder->real_bytes =
			holder->resident_bytes -
			part_of(repeated,
				saturating_subtract(holder->resident_bytes, holder->most_in_one),
				whole);
}

static int most_real_first(const void *left, const void *right)
{
	const struct peak_holder *a = left;
	const struct peak_holder *b = right;

	return COMPARE(b->real_bytes, a->real_bytes) ?: COMPARE(b->mapped_bytes, a->mapped_bytes)
	       ?: COMPARE(a->stack, b->stack) ?: COMPARE(a->agent, b->agent) ?: strcmp(a->name, b->name);
}

peak_holders holders_at_peak(const struct scene *scene)
{
	const struct series *series = model_series(scene->context->model);
	peak_holders holders = gather(&scene->processes->commons.holdings);
	uint64_t peak = series_peak_rss(series);
	uint64_t listed = 0;

	ARRAY_FOR_EACH(holder, &holders)
		listed += holder->resident_bytes;
	take_off_reclaimed(&holders, saturating_subtract(listed, peak));
	if (peak > listed)
		ARRAY_PUSH(&holders, (struct peak_holder){ .agent = AGENT_UNSEEN,
							   .name = "",
							   .resident_bytes = peak - listed,
							   .grown_bytes = peak - listed,
							   .most_in_one = peak - listed });
	estimate_real(&holders, series->repeated_at_peak);
	ARRAY_SORT(&holders, most_real_first);
	return holders;
}
