/* The calls view: where the time went, by function and by path. */
#include "view/calls/tables.h"
#include "view/common/scene.h"

static const struct column total_columns[] = {
	{ "count", NULL, COLUMN_COUNT },       { "invalid", NULL, COLUMN_COUNT },
	{ "untimed", NULL, COLUMN_COUNT },     { "estimated", NULL, COLUMN_COUNT },
	{ "stray_exits", NULL, COLUMN_COUNT }, { "too_deep", NULL, COLUMN_COUNT },
	{ "pruned", NULL, COLUMN_COUNT },      { "tags_dropped", NULL, COLUMN_BOOL },
	{ "scaled", NULL, COLUMN_BOOL },
};

static const struct table_schema totals_schema = { "call_totals", NULL,
						   TABLE_COLUMNS(total_columns),
						   TABLE_NOT_IN_TEXT };

struct totals {
	uint64_t count, invalid, untimed, estimated, folded, self_ns;
	bool sketched, summarised;
	const struct call_group *costliest; /* by self time */
};

static struct totals totals_of(const struct call_profile *profile)
{
	struct totals totals = { 0 };

	ARRAY_FOR_EACH(each, &profile->groups) {
		const struct call_group *group = *each;

		if (!group->function->selected)
			continue;
		totals.count = saturating_add(totals.count, group->count);
		totals.invalid += group->invalid;
		totals.untimed += group->count - group->cum.count - group->estimated;
		totals.estimated += group->estimated;
		totals.folded += group->folded;
		totals.self_ns = saturating_add(totals.self_ns, call_group_self_ns(group));
		totals.sketched |= group->cum.sketch != NULL;
		totals.summarised |= group->cum.summarised;
		if (!totals.costliest ||
		    call_group_self_ns(group) > call_group_self_ns(totals.costliest))
			totals.costliest = group;
	}
	return totals;
}

static void note_finding(const struct call_scene *scene, struct table *table,
			 const struct totals *totals)
{
	if (!call_model_has_functions(scene->calls))
		table_add_note(table, "No function was probed; name some with --probe.");
	else if (!totals->costliest)
		table_add_note(table, "No call was counted.");
	else if (totals->self_ns)
		table_add_note(
			table, "%s call%s took %s, %s of it in %s itself.",
			units_count(totals->count).text, plural(totals->count),
			units_duration(totals->self_ns).text,
			share_text(call_group_self_ns(totals->costliest), totals->self_ns).text,
			totals->costliest->function->name);
	else if (totals->summarised)
		table_add_note(table,
			       "A function profile has no self times, medians or call tree.");
}

static void note_count(struct table *table, const char *what, uint64_t count)
{
	if (count)
		table_add_note(table, "%s: %s.", what, units_count(count).text);
}

static void note_caveats(struct table *table, const struct totals *totals,
			 const struct call_caveats *caveats)
{
	note_count(table, "Calls within a recursion, folded into its outermost call",
		   totals->folded);
	note_count(table, "Invalid calls, which lack a matching exit and are left out",
		   totals->invalid);
	note_count(table, "Calls without a duration, whose time stays with their callers",
		   totals->untimed);
	note_count(table, "Faults outside the timed sample, given its mean", totals->estimated);
	note_count(table, "Exits without an entry, ignored", caveats->stray_exits);
	note_count(table, "Calls that the tree had no room for, and shows within their callers",
		   caveats->pruned);
	if (caveats->too_deep)
		table_add_note(table,
			       "Calls nested past %d, whose time stays with their callers: %s.",
			       CALL_MAX_DEPTH, units_count(caveats->too_deep).text);
	if (caveats->tags_dropped)
		table_add_note(table,
			       "Some tags were dropped: a call keeps %d values, and a trace "
			       "a million combinations.",
			       TAG_SET_MAX_TAGS);
	if (caveats->scaled)
		table_add_note(table, "Times are scaled by CPU capacity (--capacity off).");
	if (totals->sketched)
		table_add_note(table, "Past %d calls of a function, its median is within 1.6%%.",
			       DISTRIBUTION_EXACT_VALUES);
}

static void add_totals(const struct call_scene *scene, struct table *lead)
{
	struct totals totals = totals_of(&scene->by_function);
	struct call_caveats caveats = call_model_caveats(scene->calls);

	note_finding(scene, lead, &totals);
	note_caveats(lead, &totals, &caveats);
	TABLE_ROW(report_add_table(scene->report, &totals_schema), cell_uint(totals.count),
		  cell_uint(totals.invalid), cell_uint(totals.untimed), cell_uint(totals.estimated),
		  cell_uint(caveats.stray_exits), cell_uint(caveats.too_deep),
		  cell_uint(caveats.pruned), cell_uint(caveats.tags_dropped),
		  cell_uint(caveats.scaled));
}

static void render_calls(const struct view_context *context, struct report *report)
{
	const struct call_model *calls = model_calls(context->model);
	struct call_scene scene = {
		.calls = calls,
		.options = &call_model_options(calls)->calls,
		.report = report,
		.final = context->final,
		.audience = context->audience,
		.by_function = call_profile_of(calls, BY_FUNCTION, context->final),
	};
	struct table *lead = calls_add_functions(&scene);

	calls_add_tree(&scene);
	if (scene.options->per_cpu)
		scene.by_cpu = call_profile_of(calls, BY_FUNCTION_AND_CPU, context->final);
	calls_add_cpus(&scene);
	calls_add_tags(&scene);
	calls_add_comparison(&scene);
	add_totals(&scene, lead);
	call_profile_clear(&scene.by_function);
	call_profile_clear(&scene.by_cpu);
}

const struct view calls_view = {
	.name = "calls",
	.summary = "time by function and call path, from --probe or ftrace",
	.occasional_tables = (const char *const[]){ "function_cpus", "function_tags",
						    "function_comparison", NULL },
	.render = render_calls,
};
