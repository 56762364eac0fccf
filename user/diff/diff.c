#include "diff/diff.h"

#include <math.h>

#include "diff/sheet.h"

#define NOTABLE_FRACTION 0.05
#define NOTABLE_P 0.001

struct diff {
	const struct run *old;
	const struct thresholds *thresholds;
	struct report report;
};

#define METRIC_COLUMNS(X)                                                                          \
	X("run", NULL, TEXT)                                                                       \
	X("metric", "METRIC", TEXT)                                                                \
	X("unit", NULL, TEXT)                                                                      \
	X("old", NULL, COUNT)                                                                      \
	X("new", NULL, COUNT)                                                                      \
	X("change", NULL, COUNT)                                                                   \
	X("relative_change", NULL, FRACTION)                                                       \
	X("notable", NULL, BOOL)                                                                   \
	X(NULL, "OLD", COUNT)                                                                      \
	X(NULL, "NEW", COUNT)                                                                      \
	X(NULL, "CHANGE", COUNT)                                                                   \
	X(NULL, "%", COUNT)                                                                        \
	X("p_value", "KS-P", REAL)                                                                 \
	X(NULL, "", TEXT)

#define THRESHOLD_COLUMNS(X)                                                                       \
	X("run", NULL, TEXT)                                                                       \
	X("condition", "FAIL-IF", TEXT)                                                            \
	X("old", NULL, COUNT)                                                                      \
	X("new", NULL, COUNT)                                                                      \
	X(NULL, "OLD", COUNT)                                                                      \
	X(NULL, "NEW", COUNT)                                                                      \
	X("crossed", "CROSSED", BOOL)

DEFINE_SHEET(metrics_schema, "diff_metrics", "Changes", TABLE_ALL_ROWS, METRIC_COLUMNS);
DEFINE_SHEET(thresholds_schema, "diff_thresholds", "Thresholds", TABLE_ALL_ROWS, THRESHOLD_COLUMNS);

static const struct column run_columns[] = {
	{ "run", NULL, COLUMN_TEXT },
	{ "baseline", NULL, COLUMN_BOOL },
	{ "duration_ns", NULL, COLUMN_DURATION },
	{ "lost_events", NULL, COLUMN_COUNT },
	{ "ending", NULL, COLUMN_TEXT },
	{ "complete", NULL, COLUMN_BOOL },
};

static const struct table_schema runs_schema = { "diff_runs", NULL, TABLE_COLUMNS(run_columns),
						 TABLE_NOT_IN_TEXT };

static struct table *shared_table(struct report *report, const struct table_schema *schema)
{
	return report_find_table(report, schema->name) ?: report_add_table(report, schema);
}

struct sheet sheet_open(struct report *report, const struct sheet_schema *schema)
{
	struct sheet sheet = { .data = shared_table(report, &schema->data) };

	sheet.text = report_add_table(report, &schema->text);
	return sheet;
}

struct diff *diff_create(const struct run *old, const struct thresholds *thresholds)
{
	struct diff *diff = NEW(struct diff);

	*diff = (struct diff){ old, thresholds, { .view = "diff" } };
	return diff;
}

void diff_destroy(struct diff *diff)
{
	report_clear(&diff->report);
	free(diff);
}

const struct report *diff_report(const struct diff *diff)
{
	return &diff->report;
}

/* NAN for a metric that is no latency. */
static double p_value_of(const struct comparison *comparison, enum metric metric)
{
	if (metric < METRIC_FAULT_LATENCY || metric > METRIC_BLOCK_P99)
		return NAN;
	metric -= (metric - METRIC_FAULT_LATENCY) % 2;
	return distribution_compare(&comparison->old->distributions[metric],
				    &comparison->new->distributions[metric])
		.p_value;
}

/* Address randomisation alone moves sizes by some hundred kilobytes, and counts by dozens. */
static uint64_t noise_of(const struct comparison *comparison, enum metric metric)
{
	/* Where a VMA lands decides whether one entry or 512 cover 2 MiB of it. */
	if (metric == METRIC_TRANSLATION_ENTRIES)
		return 512 * MAX(comparison->old->huge_vmas, comparison->new->huge_vmas) + 256;
	if (metric_unit(metric) == UNIT_BYTES)
		return MIB;
	if (metric == METRIC_FILE_TIME)
		return NS_PER_MS;
	if (metric == METRIC_PEAK_VMAS || metric == METRIC_FINAL_VMAS)
		return 16;
	return metric_unit(metric) == UNIT_COUNT && metric != METRIC_CALLS ? 256 : 1;
}

bool comparison_is_notable(const struct comparison *comparison, enum metric metric)
{
	uint64_t old = comparison->old->figures[metric].value;
	uint64_t new = comparison->new->figures[metric].value;
	uint64_t size = MAX(old, new) - MIN(old, new);

	return comparison_has(comparison, metric) && size >= noise_of(comparison, metric) &&
	       (double)size >= NOTABLE_FRACTION * (double)old &&
	       !(p_value_of(comparison, metric) > NOTABLE_P);
}

static bool counts_pages_twice(const struct run *run)
{
	uint64_t real = run->figures[METRIC_PEAK_REAL].value;

	return run->figures[METRIC_PEAK_RSS].value > real + MAX(real / 10, 8 * MIB);
}

static bool shares_pages(const struct comparison *comparison)
{
	return counts_pages_twice(comparison->old) || counts_pages_twice(comparison->new);
}

static bool is_shown(const struct comparison *comparison, enum metric metric)
{
	if (metric == METRIC_PEAK_REAL || metric == METRIC_FINAL_REAL)
		return comparison_has(comparison, metric) && shares_pages(comparison);
	return (comparison->old->figures[metric].value || comparison->new->figures[metric].value) &&
	       metric != METRIC_MINOR_FAULTS;
}

static void add_metric(const struct comparison *comparison, struct sheet *sheet, enum metric metric)
{
	struct figure old = comparison->old->figures[metric];
	struct figure new = comparison->new->figures[metric];
	enum unit unit = metric_unit(metric);
	bool both = old.known && new.known;
	bool notable = comparison_is_notable(comparison, metric);
	struct cell change = change_cell(old.value, new.value);
	double p_value = p_value_of(comparison, metric);

	SHEET_ROW(sheet, is_shown(comparison, metric), cell_text(comparison->new->name),
		  cell_text(metric_name(metric)), cell_text(unit_name(unit)), figure_cell(old),
		  figure_cell(new), cell_if(both, change),
		  cell_if(both && (old.value || !new.value),
			  cell_real((double)change.signed_value / (double)MAX(old.value, 1))),
		  cell_uint(notable), cell_if(old.known, SPELT(unit_spell(unit, old.value))),
		  cell_if(new.known, SPELT(unit_spell(unit, new.value))),
		  cell_if(both, SPELT(unit_spell_change(unit, old.value, new.value))),
		  cell_if(both, SPELT(unit_spell_percent_change(old.value, new.value))),
		  cell_finite(p_value), cell_text(notable ? "*" : ""));
}

static bool got_worse(const struct comparison *comparison, enum metric metric)
{
	return comparison->new->figures[metric].value >
	       comparison->old->figures[metric].value &&comparison_is_notable(comparison, metric);
}

/* More processes that share the same pages have more RSS, and take no more memory. */
static enum metric truer_metric(const struct comparison *comparison, enum metric metric)
{
	enum metric real = metric == METRIC_PEAK_RSS    ? METRIC_PEAK_REAL
			   : metric == METRIC_FINAL_RSS ? METRIC_FINAL_REAL
							: metric;

	return comparison_has(comparison, real) && shares_pages(comparison) ? real : metric;
}

static void note_memory(const struct comparison *comparison, struct table *table)
{
	bool compared = false;

	for (enum metric each = 0; metric_is_memory(each); each++) {
		enum metric metric = truer_metric(comparison, each);
		uint64_t old = comparison->old->figures[metric].value;
		uint64_t new = comparison->new->figures[metric].value;

		compared |= comparison_has(comparison, metric);
		if (got_worse(comparison, metric)) {
			table_add_note(table, "Memory got worse: %s grew by %s (%s).",
				       metric_name(metric),
				       unit_spell(metric_unit(metric), new - old).text,
				       unit_spell_percent_change(old, new).text);
			diff_note_main_cause(comparison, metric, table);
			return;
		}
	}
	if (compared)
		table_add_note(table,
			       comparison->new->peak_is_lower_bound
				       ? "No verdict: events were lost, and the peak may be higher."
				       : "No memory regression.");
}

static void note_loss(const struct run *run, struct table *table)
{
	if (run->lost_events)
		table_add_note(table, "%s lost %s events, which its causes and latencies miss.",
			       run->name, units_count(run->lost_events).text);
}

static void add_metrics(const struct comparison *comparison)
{
	const struct run *old = comparison->old;
	const struct run *new = comparison->new;
	struct sheet sheet = sheet_open(comparison->report, &metrics_schema);

	if (run_is_complete(old, new) && run_is_complete(new, old))
		note_memory(comparison, sheet.text);
	else
		table_add_note(sheet.text, "No verdict, as a run is incomplete.");
	if (old->figures[METRIC_PEAK_RSS].known && new->figures[METRIC_PEAK_RSS].known)
		table_add_note(sheet.text,
			       "From %s, which %s, to %s, which %s; * marks a notable change.",
			       old->name, run_ending(old).text, new->name, run_ending(new).text);
	else
		table_add_note(sheet.text, "From %s to %s; * marks a notable change.", old->name,
			       new->name);
	note_loss(old, sheet.text);
	note_loss(new, sheet.text);
	for (enum metric metric = 0; metric < METRICS; metric++)
		if (old->figures[metric].known || new->figures[metric].known)
			add_metric(comparison, &sheet, metric);
}

static void add_thresholds(const struct comparison *comparison)
{
	struct sheet sheet = sheet_open(comparison->report, &thresholds_schema);

	ARRAY_FOR_EACH(threshold, &comparison->thresholds->all) {
		struct verdict verdict =
			threshold_judge(threshold, comparison->old, comparison->new);

		SHEET_ROW(&sheet, true, cell_text(comparison->new->name),
			  cell_text(threshold->text), figure_cell(verdict.old),
			  figure_cell(verdict.new),
			  cell_if(verdict.old.known,
				  SPELT(unit_spell(verdict.unit, verdict.old.value))),
			  cell_if(verdict.new.known,
				  SPELT(unit_spell(verdict.unit, verdict.new.value))),
			  cell_if(verdict.decided, cell_uint(verdict.crossed)));
	}
}

static void add_run(struct table *table, const struct run *run, const struct run *other,
		    bool baseline)
{
	TABLE_ROW(table, cell_text(run->name), cell_uint(baseline), cell_uint(run->duration_ns),
		  cell_uint(run->lost_events), SPELT(run_ending(run)),
		  cell_uint(run_is_complete(run, other)));
}

bool diff_add(struct diff *diff, const struct run *new)
{
	const struct comparison comparison = { diff->old, new, diff->thresholds, &diff->report };
	enum metric common = 0;

	while (common < METRICS && !comparison_has(&comparison, common))
		common++;
	if (common == METRICS)
		return false;
	add_metrics(&comparison);
	diff_add_causes(&comparison);
	diff_add_latencies(&comparison);
	diff_add_functions(&comparison);
	add_thresholds(&comparison);

	struct table *runs = shared_table(&diff->report, &runs_schema);

	if (!table_row_count(runs))
		add_run(runs, diff->old, new, true);
	add_run(runs, new, diff->old, false);
	return true;
}
