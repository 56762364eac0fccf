#include "view/common/scene.h"

struct scene scene_of(const struct view_context *context, struct report *report)
{
	const struct trace_info *trace = model_trace(context->model);
	const struct process_table *processes = model_processes(context->model);
	bool has_map = !trace_unavailable(trace, SOURCE_MAPPINGS);

	return (struct scene){
		.context = context,
		.report = report,
		.trace = trace,
		.processes = processes,
		.activity = model_activity(context->model),
		.page_size = UINT64_C(1) << processes->commons.page_shift,
		.has_map = has_map,
		.has_pages = has_map && !trace->start.residency_unknown,
		.has_sizes = has_map && (!trace->start.residency_unknown || trace->sizes_stated),
		.has_faults = !trace_unavailable(trace, SOURCE_FAULTS),
	};
}

const struct process *scene_next_process(const struct scene *scene, const struct process *after)
{
	const struct process *process = after ? after->next : scene->processes->targets;

	while (process && !scene->context->final && !process->in_interval)
		process = process->next;
	return process;
}

const struct process *scene_next_owner(const struct scene *scene, const struct process *after)
{
	do
		after = scene_next_process(scene, after);
	while (after && !(after->space && process_owns_space(after)));
	return after;
}

uint64_t scene_moment_of(const struct scene *scene, const struct process *process)
{
	return process->exited ? process->exit_ns : scene->context->time_ns;
}

struct memory_account scene_total_account(const struct scene *scene)
{
	struct memory_account total = scene->processes->others.account;

	for (const struct process *process = scene->processes->targets; process;
	     process = process->next)
		memory_account_merge(&total, &process->account);
	return total;
}

void scene_note_unavailable(const struct scene *scene, struct table *table, enum source source,
			    const char *subject)
{
	const char *reason = trace_unavailable(scene->trace, source);

	if (reason)
		table_add_note(table, "%s unavailable: %s", subject, reason);
}

static void note_missing_pages(const struct scene *scene, struct table *table)
{
	uint64_t unsized = 0;

	if (!scene->has_sizes) {
		table_add_note(table,
			       "Resident sizes unavailable: maps lacks them; smaps has them");
		return;
	}
	table_add_note(table, "Resident sizes are those of smaps, which does not say where in a "
			      "mapping the pages are.");
	SCENE_FOR_EACH_OWNER(process, scene)
		SPACE_FOR_EACH_VMA(vma, process->space)
			unsized += !space_stated_size(process->space, vma);
	if (unsized)
		table_add_note(table, "Their sums leave out %s mapping%s with no Rss line.",
			       units_count(unsized).text, plural(unsized));
}

void scene_note_missing_state(const struct scene *scene, struct table *table, bool needs_pages)
{
	const struct others *others = &scene->processes->others;
	uint64_t dropped = scene->context->final ? others->count : 0;

	scene_note_unavailable(scene, table, SOURCE_MAPPINGS, "Mappings");
	if (needs_pages && scene->has_map && !scene->has_pages)
		note_missing_pages(scene, table);
	SCENE_FOR_EACH_PROCESS(process, scene)
		dropped += !process->space && !process->left_shared;
	if (dropped)
		table_add_note(
			table,
			"This leaves out %s exited process%s whose maps were not kept; replay "
			"a recording with --at to see one.",
			units_count(dropped).text, dropped == 1 ? "" : "es");
}
