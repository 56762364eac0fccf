/* The tables that compare distributions: of latencies by operation, and of times by function. */
#include "diff/sheet.h"

#define SHOWN_LATENCIES 5

#define TIMING_COLUMNS(X)                                                                          \
	X("run", NULL, TEXT)                                                                       \
	X("name", "NAME", TEXT)                                                                    \
	X("old_count", "COUNT", COUNT)                                                             \
	X("new_count", "NOW", COUNT)                                                               \
	X("old_total_ns", NULL, DURATION)                                                          \
	X("new_total_ns", NULL, DURATION)                                                          \
	X("old_self_ns", NULL, DURATION)                                                           \
	X("new_self_ns", NULL, DURATION)                                                           \
	X("old_mean_ns", "MEAN", DURATION)                                                         \
	X("new_mean_ns", "NOW", DURATION)                                                          \
	X("mean_change", "CHANGE", FRACTION)                                                       \
	X("old_median_ns", NULL, DURATION)                                                         \
	X("new_median_ns", NULL, DURATION)                                                         \
	X("median_change", "OF-MEDIAN", FRACTION)                                                  \
	X("old_p99_ns", NULL, DURATION)                                                            \
	X("new_p99_ns", NULL, DURATION)                                                            \
	X("ks_distance", NULL, REAL)                                                               \
	X("p_value", "KS-P", REAL)                                                                 \
	X("exact", NULL, BOOL)

DEFINE_SHEET(latencies_schema, "diff_latencies", "Latency", SHOWN_LATENCIES, TIMING_COLUMNS);
DEFINE_SHEET(functions_schema, "diff_functions", "Functions", 0, TIMING_COLUMNS);

struct pair {
	const char *name;
	const struct timing *old, *new;
};

static uint64_t time_moved(const struct pair *pair)
{
	uint64_t old = pair->old->total_ns.value;
	uint64_t new = pair->new->total_ns.value;

	return MAX(old, new) - MIN(old, new);
}

static int largest_change_first(const void *left, const void *right)
{
	const struct pair *a = left;
	const struct pair *b = right;

	return COMPARE(time_moved(b), time_moved(a)) ?: strcmp(a->name, b->name);
}

static void add_pair(struct sheet *sheet, const char *run, const struct pair *pair)
{
	const struct distribution *old = &pair->old->durations;
	const struct distribution *new = &pair->new->durations;
	double old_median = distribution_percentile(old, 50);
	double new_median = distribution_percentile(new, 50);
	struct ks_test test = distribution_compare(old, new);

	SHEET_ROW(sheet, true, cell_text(run), cell_text(pair->name), cell_uint(pair->old->count),
		  cell_uint(pair->new->count), figure_cell(pair->old->total_ns),
		  figure_cell(pair->new->total_ns), figure_cell(pair->old->self_ns),
		  figure_cell(pair->new->self_ns), cell_finite(distribution_mean(old)),
		  cell_finite(distribution_mean(new)),
		  cell_finite(distribution_mean(new) / distribution_mean(old) - 1),
		  cell_finite(old_median), cell_finite(new_median),
		  cell_finite(new_median / old_median - 1),
		  cell_finite(distribution_percentile(old, 99)),
		  cell_finite(distribution_percentile(new, 99)), cell_finite(test.distance),
		  cell_finite(test.p_value), cell_uint(!old->sketch && !new->sketch));
}

static void add_timings(const struct comparison *comparison, const struct sheet_schema *schema,
			const struct id_map *old, const struct id_map *new)
{
	static const struct timing absent;
	struct sheet sheet = sheet_open(comparison->report, schema);
	ARRAY(struct pair) pairs = { 0 };
	const struct timing *timing;
	size_t position = 0;

	while ((timing = id_map_next(new, &position)))
		ARRAY_PUSH(&pairs,
			   (struct pair){ timing->name, id_map_get(old, timing->key) ?: &absent,
					  timing });
	position = 0;
	while ((timing = id_map_next(old, &position)))
		if (!id_map_get(new, timing->key))
			ARRAY_PUSH(&pairs, (struct pair){ timing->name, timing, &absent });
	ARRAY_SORT(&pairs, largest_change_first);
	ARRAY_FOR_EACH(pair, &pairs)
		add_pair(&sheet, comparison->new->name, pair);
	ARRAY_FREE(&pairs);
}

void diff_add_latencies(const struct comparison *comparison)
{
	add_timings(comparison, &latencies_schema, &comparison->old->latencies,
		    &comparison->new->latencies);
}

void diff_add_functions(const struct comparison *comparison)
{
	add_timings(comparison, &functions_schema, &comparison->old->functions,
		    &comparison->new->functions);
}
