/* Each function against the one that --reference names. */
#include "view/calls/tables.h"

static const struct column columns[] = {
	{ "name", "FUNCTION", COLUMN_TEXT },
	{ "cpu", "CPU", COLUMN_ID },
	{ "reference", NULL, COLUMN_TEXT },
	{ "count", "CALLS", COLUMN_COUNT },
	{ "mean_ns", "MEAN", COLUMN_DURATION },
	{ "mean_change", "CHANGE", COLUMN_FRACTION },
	{ "median_ns", "MEDIAN", COLUMN_DURATION },
	{ "median_change", "CHANGE", COLUMN_FRACTION },
	{ "ks_distance", NULL, COLUMN_REAL },
	{ "p_value", "KS-P", COLUMN_REAL },
	{ "self_mean_change", NULL, COLUMN_FRACTION },
	{ "self_median_change", NULL, COLUMN_FRACTION },
	{ "self_p_value", NULL, COLUMN_REAL },
};

static const struct table_schema schema = { "function_comparison", "Against the reference",
					    TABLE_COLUMNS(columns), 0 };

static struct cell mean_change(const struct distribution *ours, const struct distribution *theirs)
{
	return cell_finite(distribution_mean(ours) / distribution_mean(theirs) - 1);
}

static struct cell median_change(const struct distribution *ours, const struct distribution *theirs)
{
	return cell_finite(distribution_percentile(ours, 50) / distribution_percentile(theirs, 50) -
			   1);
}

static void add_row(struct table *table, const struct call_group *group,
		    const struct call_group *reference)
{
	struct ks_test test = distribution_compare(&group->cum, &reference->cum);

	TABLE_ROW(table, cell_text(group->function->name), cpu_cell(group->cpu),
		  cell_text(reference->function->name), cell_uint(group->count),
		  cell_finite(distribution_mean(&group->cum)),
		  mean_change(&group->cum, &reference->cum),
		  cell_finite(distribution_percentile(&group->cum, 50)),
		  median_change(&group->cum, &reference->cum), cell_finite(test.distance),
		  cell_finite(test.p_value), mean_change(&group->self, &reference->self),
		  median_change(&group->self, &reference->self),
		  cell_finite(distribution_compare(&group->self, &reference->self).p_value));
}

/* Each group meets the reference's calls on its own CPU, or on all if it stands for all. */
static void add_rows(struct table *table, const struct call_profile *profile,
		     const struct function *reference)
{
	struct id_map by_cpu = { 0 };

	ARRAY_FOR_EACH(group, &profile->groups)
		if ((*group)->function == reference)
			id_map_put(&by_cpu, (*group)->cpu, (void *)*group);
	ARRAY_FOR_EACH(group, &profile->groups) {
		const struct call_group *peer = id_map_get(&by_cpu, (*group)->cpu);

		if (peer && peer != *group && (*group)->function->selected)
			add_row(table, *group, peer);
	}
	id_map_clear(&by_cpu, NULL);
}

static const struct function *find_reference(const struct call_scene *scene)
{
	ARRAY_FOR_EACH(group, &scene->by_function.groups)
		if (pattern_matches(scene->options->reference, (*group)->function->name))
			return (*group)->function;
	return NULL;
}

void calls_add_comparison(const struct call_scene *scene)
{
	struct table *table = report_add_table(scene->report, &schema);

	if (!scene->options->reference)
		return;

	const struct function *reference = find_reference(scene);

	if (!reference) {
		table_add_note(table,
			       "No call of %s was counted; name a function with --reference.",
			       scene->options->reference);
		return;
	}
	table_add_note(
		table,
		"Time per call against %s. A small KS-P says that the difference is no chance.",
		reference->name);
	add_rows(table, &scene->by_function, reference);
	add_rows(table, &scene->by_cpu, reference);
}
