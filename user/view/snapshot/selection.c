#include "view/snapshot/selection.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "model/parts.h"

bool selection_has_process(const struct selection *selection,
			   const struct snapshot_process *process)
{
	const struct drill_down *drill = &selection->context->drill_down;
	const char *comm = selection->context->filter->comm;
	bool listed = !drill->pid_count;

	for (size_t i = 0; i < drill->pid_count; i++)
		listed |= drill->pids[i] == process->pid;
	return listed && !*process->problem && (!comm || fnmatch(comm, process->comm, 0) == 0);
}

static int compare_mappings(const void *left, const void *right)
{
	const struct chosen_mapping *a = left, *b = right;

	return COMPARE(a->mapping->file->index, b->mapping->file->index)
		?: COMPARE(a->process->pid, b->process->pid)
		?: COMPARE(a->mapping, b->mapping);
}

static void extend(struct file_use *use, const struct chosen_mapping *chosen)
{
	use->processes += chosen == use->first || chosen->process != chosen[-1].process;
	use->end = chosen + 1;
	measures_add(&use->measures, &chosen->mapping->measures, 1);
}

static void group_mappings(struct selection *selection)
{
	ARRAY_FOR_EACH(chosen, &selection->mappings) {
		struct file_use use = { .file = chosen->mapping->file, .first = chosen };
		bool new_file = !selection->sums.count || use.file != chosen[-1].mapping->file;

		if (new_file)
			ARRAY_PUSH(&selection->sums, use);
		use.process = chosen->process;
		if (new_file || use.process != chosen[-1].process)
			ARRAY_PUSH(&selection->parts, use);
		extend(&selection->sums.items[selection->sums.count - 1], chosen);
		extend(&selection->parts.items[selection->parts.count - 1], chosen);
	}
}

void selection_init(struct selection *selection, const struct view_context *context,
		    struct report *report)
{
	*selection = (struct selection){ .context = context,
					 .snapshot = model_snapshot(context->model),
					 .report = report };
	ARRAY_FOR_EACH(process, &selection->snapshot->processes) {
		if (!selection_has_process(selection, *process))
			continue;
		ARRAY_FOR_EACH(mapping, &(*process)->mappings)
			if (filter_admits_file(context->filter, mapping->file->name))
				ARRAY_PUSH(&selection->mappings,
					   (struct chosen_mapping){ *process, mapping });
	}
	ARRAY_SORT(&selection->mappings, compare_mappings);
	group_mappings(selection);
}

void selection_deinit(struct selection *selection)
{
	ARRAY_FREE(&selection->mappings);
	ARRAY_FREE(&selection->sums);
	ARRAY_FREE(&selection->parts);
}

void snapshot_note_state(const struct snapshot *snapshot, struct table *table)
{
	if (!snapshot->taken)
		table_add_note(table, "There is no snapshot here; take one with vmbpf snapshot, or "
				      "at the end of a trace with --snapshot.");
	else if (!snapshot->complete)
		table_add_note(table, "The snapshot is cut off, so processes may be missing.");
	if (snapshot->contradictions)
		table_add_note(table,
			       "The snapshot is damaged: %" PRIu64
			       " of its records contradict the rest, and are left out.",
			       snapshot->contradictions);
}

int selection_compare(const struct measures *a, const struct measures *b)
{
	static const enum measure keys[] = { MEASURE_EFFECTIVE_RESIDENT, MEASURE_RESIDENT,
					     MEASURE_MAPPED, MEASURE_VM };
	int order = 0;

	for (size_t i = 0; !order && i < ARRAY_SIZE(keys); i++)
		order = COMPARE(measure_rounded(b->of[keys[i]]), measure_rounded(a->of[keys[i]]));
	return order;
}

static bool needs_frames(enum measure measure, enum extent extent)
{
	return measure == MEASURE_EFFECTIVE_MAPPED || measure == MEASURE_EFFECTIVE_RESIDENT ||
	       measure == MEASURE_SOLE_MAPPED || (measure == MEASURE_PSS && extent != WHOLE_VMAS);
}

struct cell measure_cell(const struct selection *selection, const struct measures *measures,
			 enum measure measure, enum extent extent)
{
	double bytes = measure_rounded(measures->of[measure]);
	uint64_t whole = measure_whole(bytes);

	if (!selection->snapshot->about.has_frames && needs_frames(measure, extent))
		return cell_null();
	return (double)whole == bytes ? cell_uint(whole) : cell_real(bytes);
}

struct cell pid_or_sum(const struct snapshot_process *process)
{
	return process ? cell_uint(process->pid) : cell_null();
}
