/* The tables of statistics: by function, by function and CPU, and by function and tags. */
#include "base/cleanup.h"
#include "view/calls/tables.h"

#define SHOWN_FUNCTIONS 15

/* clang-format off */
#define GROUP_COLUMNS                                                                              \
	{ "count", "CALLS", COLUMN_COUNT },                                                        \
	{ "self_ns", "SELF", COLUMN_DURATION },                                                    \
	{ "cum_ns", "CUM", COLUMN_DURATION },                                                      \
	{ "median_ns", "MEDIAN", COLUMN_DURATION },                                                \
	{ "mean_ns", "MEAN", COLUMN_DURATION },                                                    \
	{ NULL, "±95%", COLUMN_DURATION },                                                         \
	{ "mean_low_ns", NULL, COLUMN_DURATION },                                                  \
	{ "mean_high_ns", NULL, COLUMN_DURATION },                                                 \
	{ "stddev_ns", "STDDEV", COLUMN_DURATION },                                                \
	{ "min_ns", NULL, COLUMN_DURATION },                                                       \
	{ "max_ns", NULL, COLUMN_DURATION },                                                       \
	{ "self_median_ns", NULL, COLUMN_DURATION },                                               \
	{ "self_mean_ns", NULL, COLUMN_DURATION },                                                 \
	{ "self_mean_low_ns", NULL, COLUMN_DURATION },                                             \
	{ "self_mean_high_ns", NULL, COLUMN_DURATION },                                            \
	{ "self_stddev_ns", NULL, COLUMN_DURATION },                                               \
	{ "timed", NULL, COLUMN_COUNT },                                                           \
	{ "invalid", NULL, COLUMN_COUNT },                                                         \
	{ "folded", NULL, COLUMN_COUNT },                                                          \
	{ "exact", NULL, COLUMN_BOOL },                                                            \
	{ "module", NULL, COLUMN_TEXT }
/* clang-format on */

static const struct column function_columns[] = {
	{ "name", "FUNCTION", COLUMN_TEXT },
	GROUP_COLUMNS,
	{ "kind", NULL, COLUMN_TEXT },
};

static const struct column cpu_columns[] = {
	{ "name", "FUNCTION", COLUMN_TEXT },
	{ "cpu", "CPU", COLUMN_ID },
	GROUP_COLUMNS,
};

static const struct column tag_columns[] = {
	{ "name", "FUNCTION", COLUMN_TEXT },
	{ "tags", NULL, COLUMN_LIST },
	{ NULL, "TAGS", COLUMN_TEXT },
	GROUP_COLUMNS,
};

const struct table_schema functions_table = { "functions", "Functions",
					      TABLE_COLUMNS(function_columns), SHOWN_FUNCTIONS };
static const struct table_schema cpus_schema = { "function_cpus", "Functions by CPU",
						 TABLE_COLUMNS(cpu_columns), 2 * SHOWN_FUNCTIONS };
static const struct table_schema tags_schema = { "function_tags", "Functions by tags",
						 TABLE_COLUMNS(tag_columns), SHOWN_FUNCTIONS };

typedef ARRAY(struct cell) cell_array;

static void push_cells(cell_array *row, const struct cell *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		ARRAY_PUSH(row, cells[i]);
}

/* Adds a row: the name, the cells that tell the group from its kin, the statistics, and @after. */
static void add_group(struct table *table, const struct call_group *group,
		      const struct cell *before, size_t before_count, const struct cell *after)
{
	const struct distribution *cum = &group->cum;
	const struct distribution *self = &group->self;
	double margin = distribution_margin(cum);
	double self_margin = distribution_margin(self);
	bool ranked = distribution_has_values(cum);
	const struct cell statistics[] = {
		cell_uint(group->count),
		cell_if(self->count || group->estimated, cell_uint(call_group_self_ns(group))),
		cell_if(cum->count || group->estimated, cell_uint(call_group_cum_ns(group))),
		cell_finite(distribution_percentile(cum, 50)),
		cell_finite(distribution_mean(cum)),
		cell_finite(margin),
		cell_finite(distribution_mean(cum) - margin),
		cell_finite(distribution_mean(cum) + margin),
		cell_finite(distribution_deviation(cum)),
		cell_if(ranked, cell_uint(cum->min)),
		cell_if(ranked, cell_uint(cum->max)),
		cell_finite(distribution_percentile(self, 50)),
		cell_finite(distribution_mean(self)),
		cell_finite(distribution_mean(self) - self_margin),
		cell_finite(distribution_mean(self) + self_margin),
		cell_finite(distribution_deviation(self)),
		cell_uint(cum->count),
		cell_uint(group->invalid),
		cell_uint(group->folded),
		cell_uint(!cum->sketch && !group->estimated),
		module_cell(group->function),
	};
	cell_array row = { 0 };

	ARRAY_PUSH(&row, cell_text(group->function->name));
	push_cells(&row, before, before_count);
	push_cells(&row, statistics, ARRAY_SIZE(statistics));
	push_cells(&row, after, after ? 1 : 0);
	table_add_row(table, row.items, row.count);
	ARRAY_FREE(&row);
}

struct table *calls_add_functions(const struct call_scene *scene)
{
	struct table *table = report_add_table(scene->report, &functions_table);

	ARRAY_FOR_EACH(group, &scene->by_function.groups) {
		const struct cell kind = cell_text(function_kind_name((*group)->function->kind));

		if ((*group)->function->selected)
			add_group(table, *group, NULL, 0, &kind);
	}
	return table;
}

void calls_add_cpus(const struct call_scene *scene)
{
	struct table *table = report_add_table(scene->report, &cpus_schema);

	ARRAY_FOR_EACH(group, &scene->by_cpu.groups) {
		const struct cell cpu = cpu_cell((*group)->cpu);

		if ((*group)->function->selected)
			add_group(table, *group, &cpu, 1, NULL);
	}
}

static void add_tagged_group(struct table *table, const struct call_group *group)
{
	const char *texts[TAG_SET_MAX_TAGS];
	AUTO_FREE char *joined = xstrdup("");

	for (uint32_t i = 0; i < group->tags->count; i++) {
		AUTO_FREE char *shorter = joined;

		texts[i] = group->tags->tags[i]->text;
		joined = xasprintf("%s%s%s", shorter, i ? " " : "", texts[i]);
	}

	const struct cell tags[] = { cell_list(texts, group->tags->count), cell_text(joined) };

	add_group(table, group, tags, ARRAY_SIZE(tags), NULL);
}

void calls_add_tags(const struct call_scene *scene)
{
	struct table *table = report_add_table(scene->report, &tags_schema);

	if (!call_model_has_tags(scene->calls))
		return;

	struct call_profile profile =
		call_profile_of(scene->calls, BY_FUNCTION_AND_TAGS, scene->final);

	ARRAY_FOR_EACH(group, &profile.groups)
		if ((*group)->function->selected)
			add_tagged_group(table, *group);
	call_profile_clear(&profile);
}
