#include "model/snapshot/snapshot.h"

static void free_file(void *pointer)
{
	struct snapshot_file *file = pointer;

	for (enum range_kind kind = 0; kind < RANGE_KINDS; kind++) {
		ARRAY_FOR_EACH(range, &file->ranges[kind])
			free(range->name);
		ARRAY_FREE(&file->ranges[kind]);
	}
	free(file->name);
	free(file->problem);
	free(file);
}

static void free_process(void *pointer)
{
	struct snapshot_process *process = pointer;

	ARRAY_FOR_EACH(mapping, &process->mappings)
		ARRAY_FREE(&mapping->runs);
	ARRAY_FREE(&process->mappings);
	ARRAY_FREE(&process->held);
	free(process->comm);
	free(process->cgroup);
	free(process->cmdline);
	free(process->problem);
	free(process);
}

void snapshot_clear(struct snapshot *snapshot)
{
	id_map_clear(&snapshot->files_by_id, free_file);
	id_map_clear(&snapshot->processes_by_pid, free_process);
	ARRAY_FREE(&snapshot->files);
	ARRAY_FREE(&snapshot->processes);
	tree_clear(&snapshot->imported);
	*snapshot = (struct snapshot){ 0 };
}

static void define_file(struct snapshot *snapshot, const struct snapshot_file_event *event)
{
	struct snapshot_file *file = id_map_get(&snapshot->files_by_id, event->id);

	if (!file) {
		file = NEW(struct snapshot_file);
		*file = (struct snapshot_file){ .index = snapshot->files.count,
						.device = event->device,
						.inode = event->inode,
						.in_memory = event->in_memory,
						.name = xstrdup(event->name) };
		id_map_put(&snapshot->files_by_id, event->id, file);
		ARRAY_PUSH(&snapshot->files, file);
	}
	free(file->problem);
	file->problem = xstrdup(event->problem);
}

/* From here on, false means that the event makes no sense where it stands. */
static bool add_range(struct snapshot *snapshot, const struct snapshot_range_event *event)
{
	struct snapshot_file *file = id_map_get(&snapshot->files_by_id, event->file);

	if (!file)
		return false;

	__auto_type ranges = &file->ranges[event->kind];

	if (ranges->count && event->start < ranges->items[ranges->count - 1].start)
		return false;
	ARRAY_PUSH(ranges, (struct elf_range){ event->start, event->end, xstrdup(event->name) });
	return true;
}

static bool add_process(struct snapshot *snapshot, uint32_t pid,
			const struct snapshot_process_event *event)
{
	if (id_map_get(&snapshot->processes_by_pid, pid))
		return false;

	struct snapshot_process *process = NEW(struct snapshot_process);

	*process = (struct snapshot_process){ .pid = pid,
					      .parent_pid = event->parent_pid,
					      .page_table_bytes = event->page_table_bytes,
					      .comm = xstrdup(event->comm),
					      .cgroup = xstrdup(event->cgroup),
					      .cmdline = xstrdup(event->cmdline),
					      .problem = xstrdup(event->problem) };
	id_map_put(&snapshot->processes_by_pid, pid, process);
	ARRAY_PUSH(&snapshot->processes, process);
	return true;
}

static struct snapshot_mapping *last_mapping(const struct snapshot_process *process)
{
	size_t count = process->mappings.count;

	return count ? &process->mappings.items[count - 1] : NULL;
}

static bool add_mapping(struct snapshot *snapshot, struct snapshot_process *process,
			const struct snapshot_mapping_event *event)
{
	const struct snapshot_mapping *last = last_mapping(process);
	struct snapshot_mapping mapping = {
		.place = *event,
		.file = id_map_get(&snapshot->files_by_id, event->file),
		.measures.of[MEASURE_VM] = (double)(event->end - event->start),
	};

	if (!mapping.file || (last && event->start < last->place.end))
		return false;
	ARRAY_PUSH(&process->mappings, mapping);
	snapshot->runs_end = event->start;
	return true;
}

static bool add_run(struct snapshot *snapshot, struct snapshot_process *process,
		    const struct snapshot_run_event *run)
{
	struct snapshot_mapping *mapping = last_mapping(process);

	if (!mapping || run->start < snapshot->runs_end || run->end > mapping->place.end)
		return false;

	struct measures byte = measures_per_byte(&mapping->place, run);

	measures_add(&mapping->measures, &byte, (double)(run->end - run->start));
	if (mapping->place.loaded)
		ARRAY_PUSH(&mapping->runs, *run);
	snapshot->runs_end = run->end;
	return true;
}

static bool add_held(struct snapshot *snapshot, struct snapshot_process *process,
		     const struct snapshot_held_event *event)
{
	const struct snapshot_file *file = id_map_get(&snapshot->files_by_id, event->file);

	if (file)
		ARRAY_PUSH(&process->held, (struct held_file){ file, event->bytes });
	return file;
}

static bool add_to_process(struct snapshot *snapshot, const struct event *event)
{
	size_t count = snapshot->processes.count;
	struct snapshot_process *process = count ? snapshot->processes.items[count - 1] : NULL;

	if (!process || process->pid != event->pid || *process->problem)
		return false;
	if (event->type == EVENT_SNAPSHOT_RUN)
		return add_run(snapshot, process, &event->snapshot_run);
	if (event->type == EVENT_SNAPSHOT_MAPPING)
		return add_mapping(snapshot, process, &event->snapshot_mapping);
	return add_held(snapshot, process, &event->snapshot_held);
}

static bool add_node(struct tree *tree, const struct snapshot_node_event *event)
{
	if (event->number != tree->nodes.count + 1)
		return false;
	tree_add(tree, event->parent ? event->parent - 1 : TREE_ROOT, event->kind, event->id,
		 event->name, event->bytes);
	return true;
}

static bool add(struct snapshot *snapshot, const struct event *event)
{
	switch (event->type) {
	case EVENT_SNAPSHOT_COUNTER:
		snapshot->counters[event->snapshot_counter.counter] = event->snapshot_counter.bytes;
		return true;
	case EVENT_SNAPSHOT_FILE:
		define_file(snapshot, &event->snapshot_file);
		return true;
	case EVENT_SNAPSHOT_RANGE:
		return add_range(snapshot, &event->snapshot_range);
	case EVENT_SNAPSHOT_PROCESS:
		return add_process(snapshot, event->pid, &event->snapshot_process);
	case EVENT_SNAPSHOT_NODE:
		return add_node(&snapshot->imported, &event->snapshot_node);
	case EVENT_SNAPSHOT_END:
		snapshot->complete = true;
		return true;
	case EVENT_SNAPSHOT_MAPPING:
	case EVENT_SNAPSHOT_RUN:
	case EVENT_SNAPSHOT_HELD:
		return add_to_process(snapshot, event);
	case EVENT_SNAPSHOT:
		CASES_OF(TRACE)
		CASES_OF(TASK)
		CASES_OF(MEMORY)
		CASES_OF(USAGE)
		CASES_OF(PRESSURE)
		CASES_OF(IO)
		CASES_OF(CALLS)
		break;
	}
	return false;
}

void snapshot_apply(struct snapshot *snapshot, const struct event *event)
{
	if (event->type == EVENT_SNAPSHOT) {
		snapshot_clear(snapshot);
		snapshot->taken = true;
		snapshot->about = event->snapshot;
	} else {
		snapshot->contradictions +=
			!snapshot->taken || snapshot->complete || !add(snapshot, event);
	}
}
