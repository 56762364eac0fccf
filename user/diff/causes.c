/* The stacks, mappings, files and functions that account for most of each change. */
#include <math.h>

#include "base/error.h"
#include "diff/sheet.h"

#define CAUSES_OF_A_KIND 10
#define SHOWN_OF_A_KIND 3
#define SHOWN_SHARE 0.1
#define ENOUGH_SHARE 0.9

#define CAUSE_COLUMNS(X)                                                                           \
	X("run", NULL, TEXT)                                                                       \
	X("metric", "METRIC", TEXT)                                                                \
	X("old", NULL, COUNT)                                                                      \
	X("new", NULL, COUNT)                                                                      \
	X("change", NULL, COUNT)                                                                   \
	X(NULL, "CHANGE", COUNT)                                                                   \
	X("share", "SHARE", FRACTION)                                                              \
	X("kind", "KIND", TEXT)                                                                    \
	X("name", "NAME", PATH)                                                                    \
	X("frames", NULL, LIST)                                                                    \
	X("files", NULL, NAMES)                                                                    \
	X("lines", NULL, NUMBERS)                                                                  \
	X("languages", NULL, NAMES)                                                                \
	X(NULL, "STACK", LIST)

DEFINE_SHEET(schema, "diff_causes", "What accounts for them", 0, CAUSE_COLUMNS);

struct cause {
	const struct part *part; /* from the run in which it is larger */
	uint64_t old, new;
	double rank;
};

typedef ARRAY(struct cause) causes;

static int most_telling_first(const void *left, const void *right)
{
	const struct cause *a = left;
	const struct cause *b = right;

	return COMPARE(b->rank, a->rank)
		?: strcmp(a->part->name, b->part->name) ?: COMPARE(a->part->key, b->part->key);
}

/* Adds the parts that are larger in @ours. */
static void gather(causes *found, const struct id_map *ours, const struct id_map *theirs,
		   bool ours_is_new, double total_change)
{
	size_t position = 0;

	for (const struct part *part; (part = id_map_next(ours, &position));) {
		const struct part *twin = id_map_get(theirs, part->key);
		uint64_t less = twin ? twin->value : 0;
		bool with_the_total = total_change == 0 || (total_change > 0) == ours_is_new;

		if (part->value > less)
			ARRAY_PUSH(found, (struct cause){ part, ours_is_new ? less : part->value,
							  ours_is_new ? part->value : less,
							  (double)(part->value - less) *
								  (with_the_total ? 1 : -1) });
	}
}

static struct cell stack_of(const struct comparison *comparison, const struct cause *cause,
			    enum kept_list list)
{
	return run_stack_of(cause->new > cause->old ? comparison->new : comparison->old,
			    cause->part, list);
}

/* Most telling first. */
static causes find_causes(const struct comparison *comparison, enum metric metric,
			  enum part_kind kind)
{
	const struct run *old = comparison->old;
	const struct run *new = comparison->new;
	double total = (double)new->figures[metric].value - (double)old->figures[metric].value;
	causes found = { 0 };

	gather(&found, &new->parts[metric][kind], &old->parts[metric][kind], true, total);
	gather(&found, &old->parts[metric][kind], &new->parts[metric][kind], false, total);
	ARRAY_SORT(&found, most_telling_first);
	return found;
}

void diff_note_main_cause(const struct comparison *comparison, enum metric metric,
			  struct table *table)
{
	causes found = find_causes(comparison, metric, PART_STACK);
	struct cell shown =
		found.count ? stack_of(comparison, found.items, KEPT_SHOWN) : cell_list(NULL, 0);
	struct error chain = { "" };

	for (uint32_t i = 0; i < shown.list_length; i++)
		error_set(&chain, "%s%s%s", chain.message,
			  !i || list_item_is_remark(shown.list[i]) ? " " : " ← ", shown.list[i]);
	if (shown.list_length && found.items->rank > 0)
		table_add_note(
			table, "%s of that%s is in%s",
			unit_spell_change(metric_unit(metric), found.items->old, found.items->new)
				.text,
			metric_is_peak(metric) ? ", at the peak," : "", chain.message);
	ARRAY_FREE(&found);
}

struct lister {
	const struct comparison *comparison;
	struct sheet sheet;
	struct id_map shown; /* people see a cause once, however many metrics it moved */
};

static bool deserves_text(const struct comparison *comparison, enum metric metric)
{
	ARRAY_FOR_EACH(threshold, &comparison->thresholds->all)
		if (!threshold->function && threshold->metric == metric &&
		    threshold_judge(threshold, comparison->old, comparison->new).crossed)
			return true;
	return comparison_is_notable(comparison, metric);
}

static void add_causes(struct lister *lister, enum metric metric, enum part_kind kind)
{
	const struct run *old = lister->comparison->old;
	const struct run *new = lister->comparison->new;
	double total = (double)new->figures[metric].value - (double)old->figures[metric].value;
	bool in_text = deserves_text(lister->comparison, metric);
	double explained = 0;
	causes found = find_causes(lister->comparison, metric, kind);

	for (size_t i = 0; i < MIN(found.count, CAUSES_OF_A_KIND); i++) {
		const struct cause *cause = &found.items[i];
		double share = cause->rank / fabs(total);
		bool shown = in_text && i < SHOWN_OF_A_KIND && explained < ENOUGH_SHARE &&
			     share >= SHOWN_SHARE &&
			     !id_map_put(&lister->shown, cause->part->key + kind, lister);

		explained += share;
		SHEET_ROW(&lister->sheet, shown, cell_text(new->name),
			  cell_text(metric_name(metric)), cell_uint(cause->old),
			  cell_uint(cause->new), change_cell(cause->old, cause->new),
			  SPELT(unit_spell_change(metric_unit(metric), cause->old, cause->new)),
			  cell_finite(share), cell_text(part_kind_name(kind)),
			  cell_text(cause->part->name),
			  stack_of(lister->comparison, cause, KEPT_FRAMES),
			  stack_of(lister->comparison, cause, KEPT_FILES),
			  stack_of(lister->comparison, cause, KEPT_LINES),
			  stack_of(lister->comparison, cause, KEPT_LANGUAGES),
			  stack_of(lister->comparison, cause, KEPT_SHOWN));
	}
	ARRAY_FREE(&found);
}

/*
 * Only a trace has stacks and only a snapshot has processes for a size, so some kinds can't meet.
 */
static bool can_split(const struct run *run, enum metric metric, enum part_kind kind)
{
	return run->parts[metric][kind].count || !run->figures[metric].value;
}

void diff_add_causes(const struct comparison *comparison)
{
	struct lister lister = { comparison, sheet_open(comparison->report, &schema), { 0 } };

	for (enum metric metric = 0; metric < METRICS; metric++)
		for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
			if (comparison_has(comparison, metric) &&
			    can_split(comparison->old, metric, kind) &&
			    can_split(comparison->new, metric, kind))
				add_causes(&lister, metric, kind);
	id_map_clear(&lister.shown, NULL);
}
