#include "model/restate.h"

#include "model/calls/state.h"
#include "model/io/state.h"
#include "model/memory/map/claiming.h"
#include "model/parts.h"

struct restating {
	const struct model *model;
	const struct event_sink *sink;
	uint64_t time_ns;
	uint32_t pid; /* of the events that follow */
};

static void say(const struct restating *restating, struct event event)
{
	event.time_ns = restating->time_ns;
	event.pid = restating->pid;
	event.tid = event.tid ?: restating->pid;
	event_send(restating->sink, &event);
}

#define SAY(restating, event_type, ...)                                                            \
	say(restating, (struct event){ .type = event_type, __VA_ARGS__ })

static void say_trace(const struct restating *restating)
{
	const struct trace_info *trace = &restating->model->books.trace;
	struct start_event start = trace->start;

	start.continued = true;
	SAY(restating, EVENT_START, .start = start);
	for (unsigned bit = 0; bit < SOURCE_COUNT; bit++)
		if (trace->unavailable[bit])
			SAY(restating, EVENT_UNAVAILABLE,
			    .unavailable = { 1U << bit, trace->unavailable[bit] });
	for (size_t i = 0; i < NOTICES_MAX && trace->notices[i]; i++)
		SAY(restating, EVENT_NOTICE, .notice = { trace->notices[i] });
}

static void say_devices(const struct restating *restating)
{
	const struct id_map *devices = &restating->model->books.io->devices.by_number;
	size_t position = 0;

	for (const struct io_device *device; (device = id_map_next(devices, &position));)
		if (device->named)
			SAY(restating, EVENT_DEVICE,
			    .device = { .device = device->number,
					.disk = device->disk,
					.name = device->name,
					.alias = device->alias ?: "",
					.mount = device->mount ?: "",
					.lower = device->lower ?: "",
					.read_ahead_kb = device->read_ahead_kb });
}

static void say_cgroups(const struct restating *restating)
{
	ID_MAP_FOR_EACH(const struct cgroup, cgroup, &restating->model->cgroups.by_key) {
		SAY(restating, EVENT_CGROUP, .cgroup = cgroup->usage);
		if (cgroup->has_pressure)
			SAY(restating, EVENT_CGROUP_PRESSURE, .cgroup_pressure = cgroup->pressure);
		ARRAY_FOR_EACH(file, &cgroup->files)
			SAY(restating, EVENT_CGROUP_FILE, .cgroup_file = *file);
	}
}

/* Calls that are open are not restated: they count as having begun before the trace. */
static void say_functions(const struct restating *restating)
{
	const struct id_map *by_id = &restating->model->calls->functions.by_id;
	size_t position = 0;

	for (const struct function *function; (function = id_map_next(by_id, &position));)
		SAY(restating, EVENT_FUNCTION,
		    .function = { .id = id_map_key_at(by_id, position),
				  .kernel = function->kind == FUNCTION_KERNEL,
				  .name = function->name,
				  .module = function->module });
}

static void say_capacities(const struct restating *restating)
{
	const struct id_map *by_cpu = &restating->model->calls->capacities;
	size_t position = 0;

	for (const uint32_t *capacity; (capacity = id_map_next(by_cpu, &position));)
		SAY(restating, EVENT_CAPACITY, .cpu = id_map_key_at(by_cpu, position),
		    .capacity = { *capacity });
}

static void say_placement(const struct restating *restating, const struct process *process)
{
	const struct cgroup *cgroup =
		cgroup_table_find(&restating->model->cgroups, process->cgroup_key);

	if (*process->title)
		SAY(restating, EVENT_TITLE, .title = { process->title });
	if (cgroup || process->inner_pid || process->address_limit_bytes)
		SAY(restating, EVENT_PLACEMENT,
		    .placement = { process->inner_pid, cgroup ? cgroup->path : "",
				   process->address_limit_bytes });
}

static void say_vmas(const struct restating *restating, const struct space *space)
{
	struct vma_info vmas[VMAS_EVENT_MAX];
	struct vmas_event batch = { .cause = CAUSE_INITIAL, .vmas = vmas };

	SPACE_FOR_EACH_VMA(vma, space) {
		vmas[batch.count++] = vma_describe(vma);
		batch.end = vma->range.end;
		if (batch.count < VMAS_EVENT_MAX)
			continue;
		SAY(restating, EVENT_VMAS, .vmas = batch);
		batch.start = batch.end;
		batch.count = 0;
	}
	if (batch.count)
		SAY(restating, EVENT_VMAS, .vmas = batch);
}

static void say_pages(const struct restating *restating, const struct page_tree *tree)
{
	struct page_run run;

	for (uint64_t at = 0; page_tree_next(tree, at, ADDRESS_LIMIT, &run); at = run.end) {
		struct pages_event pages = { CAUSE_INITIAL, run.state, run.start, run.end,
					     .entry_shift = run.entry_shift };

		if (run.state == PAGES_LISTED) {
			memcpy(pages.resident, run.resident.words, sizeof(pages.resident));
			memcpy(pages.swapped, run.swapped.words, sizeof(pages.swapped));
		}
		SAY(restating, EVENT_PAGES, .pages = pages);
	}
}

static void say_creators(const struct restating *restating, const struct space *space)
{
	for (const struct creator *creator = range_tree_first(&space->creators, 0, ADDRESS_LIMIT);
	     creator; creator = range_tree_next(&creator->range, ADDRESS_LIMIT))
		SAY(restating, EVENT_CREATOR, .stack = creator->creation.stack,
		    .stack_weight = creator->creation.stack != 0,
		    .creator = creator_describe(creator));
}

static void say_claim(void *context, uint64_t window, uint64_t cohort,
		      const struct page_bits *pages)
{
	const struct restating *restating = context;
	unsigned page_shift = restating->model->books.processes.commons.page_shift;
	struct shared_pages_event event = { window << WINDOW_SHIFT << page_shift, cohort, { 0 } };

	memcpy(event.pages, pages->words, sizeof(event.pages));
	SAY(restating, EVENT_SHARED_PAGES, .shared_pages = event);
}

/* A new model takes the pages of a file's VMA for the file's, and all others for private. */
static void say_sharing(struct restating restating, const struct space *space)
{
	SPACE_FOR_EACH_VMA(vma, space)
		for (struct page_run part = { .end = vma->range.start };
		     vma->flags & VMA_FILE && claiming_next_window(space, vma->range.end, &part);) {
			uint64_t window = window_number(space, part.start);
			struct page_bits of_files = claims_in(&space->claims, window, true);

			page_bits_remove(&part.resident, &of_files);
			if (!page_bits_empty(&part.resident))
				say_claim(&restating, window, 0, &part.resident);
		}
	for (struct page_run part = { 0 }; claiming_next_window(space, ADDRESS_LIMIT, &part);)
		claims_visit_anonymous(&space->claims, window_number(space, part.start), say_claim,
				       &restating);
}

/* It comes after the pages, so a new model takes all free memory in them to be from before. */
static void say_heap(const struct restating *restating, const struct heap *heap)
{
	SAY(restating, EVENT_HEAP_WATCH, .heap_watch = { heap->allocator, false });
	ID_MAP_FOR_EACH(const struct heap_sample, sample, &heap->samples) {
		struct heap_block_event block = sample->block;

		block.age_ns = restating->time_ns - sample->born_ns;
		SAY(restating, EVENT_HEAP_BLOCK, .stack = sample->stack,
		    .stack_weight = sample->stack != 0, .heap_block = block);
	}
	ID_MAP_FOR_EACH(const struct heap_page, page, &heap->pages)
		if (page->is_counted)
			SAY(restating, EVENT_HEAP_PAGE,
			    .heap_page = { id_map_key_at(&heap->pages, page_position),
					   page->blocks });
	if (heap->is_stopped)
		SAY(restating, EVENT_HEAP_WATCH, .heap_watch = { heap->allocator, true });
}

static void say_space(const struct restating *restating, const struct space *space)
{
	say_vmas(restating, space);
	say_pages(restating, &space->pages);
	say_pages(restating, &space->hugetlb);
	say_creators(restating, space);
	say_sharing(*restating, space);
	ARRAY_FOR_EACH(region, &space->regions)
		SAY(restating, EVENT_REGION, .region = *region);
	if (space->heap)
		say_heap(restating, space->heap);
	if (space->unexplained_bytes)
		SAY(restating, EVENT_RSS_CHECK, .rss_check = { space->unexplained_bytes });
}

static void say_threads_and_descriptors(const struct restating *restating)
{
	const struct io_process *process =
		io_tasks_find_process(&restating->model->books.io->tasks, restating->pid);
	size_t position = 0;

	if (!process)
		return;
	for (const struct io_thread *thread; (thread = id_map_next(&process->threads, &position));)
		SAY(restating, EVENT_THREAD, .tid = thread->tid, .thread = { thread->comm });
	position = 0;
	for (const struct io_descriptor *open;
	     (open = id_map_next(&process->descriptors, &position));)
		if (open->announced)
			SAY(restating, EVENT_DESCRIPTOR,
			    .descriptor = { .fd = open->fd,
					    .kind = open->file->kind,
					    .generic = open->generic_name,
					    .identity = open->identity,
					    .name = open->generic_name ?: open->file->name });
}

/* Namesakes are told by a second build id, which need not be the real one. */
static void say_modules(const struct restating *restating)
{
	ARRAY_FOR_EACH(item, &restating->model->modules.modules) {
		const struct known_module *module = *item;

		SAY(restating, EVENT_MODULE, .module = { module->path, module->build_id });
		if (module->ambiguous)
			SAY(restating, EVENT_MODULE,
			    .module = { module->path, *module->build_id ? "" : "00" });
	}
}

static void say_process(struct restating restating, const struct process *process)
{
	const struct process *owner = process->space ? process->space->owner : NULL;

	restating.pid = process->pid;
	SAY(&restating, EVENT_PROCESS,
	    .process = { .origin = PROCESS_ATTACHED,
			 .parent_pid = process->parent_pid,
			 .shares_space_with = owner && owner != process ? owner->pid : 0,
			 .hidden = process->hidden,
			 .comm = process->comm });
	say_placement(&restating, process);
	say_threads_and_descriptors(&restating);
	SAY(&restating, EVENT_FAULT_TOTALS,
	    .fault_totals = { process->faults_ever.minor, process->faults_ever.major });
	if (owner == process)
		say_space(&restating, process->space);
}

void model_restate(const struct model *model, uint64_t time_ns, const struct event_sink *sink)
{
	const struct restating restating = { model, sink, time_ns, 0 };
	const struct process *process;
	size_t position = 0;

	say_trace(&restating);
	say_devices(&restating);
	say_modules(&restating);
	say_cgroups(&restating);
	say_functions(&restating);
	say_capacities(&restating);
	/* The owner of an address space is the first of its targets in this list. */
	for (process = model->books.processes.targets; process; process = process->next)
		if (!process->exited)
			say_process(restating, process);
	while ((process = id_map_next(&model->books.processes.live, &position)))
		if (process->hidden)
			say_process(restating, process);
	SAY(&restating, EVENT_READY);
}

bool model_restates(enum event_type type)
{
	switch (type) {
	case EVENT_START:
	case EVENT_READY:
	case EVENT_UNAVAILABLE:
	case EVENT_NOTICE:
	case EVENT_MODULE:
	case EVENT_PROCESS:
	case EVENT_PLACEMENT:
	case EVENT_TITLE:
	case EVENT_CGROUP:
	case EVENT_THREAD:
	case EVENT_FAULT_TOTALS:
	case EVENT_RSS_CHECK:
	case EVENT_VMAS:
	case EVENT_PAGES:
	case EVENT_CREATOR:
	case EVENT_REGION:
	case EVENT_SHARED_PAGES:
	case EVENT_DESCRIPTOR:
	case EVENT_DEVICE:
	case EVENT_FUNCTION:
	case EVENT_CAPACITY:
	case EVENT_HEAP_WATCH:
	case EVENT_HEAP_BLOCK:
	case EVENT_HEAP_PAGE:
	case EVENT_CGROUP_PRESSURE:
	case EVENT_CGROUP_FILE:
		return true;
	case EVENT_STACK: /* on demand, by the function below */
	case EVENT_STACKS_DROPPED:
	case EVENT_COUNTER:
	case EVENT_COST:
	case EVENT_HIGH_WATER:
	case EVENT_TICK:
	case EVENT_END:
	case EVENT_LOSS:
	case EVENT_RESYNC:
	case EVENT_EXEC:
	case EVENT_EXIT:
	case EVENT_THREAD_EXIT:
	case EVENT_MAP_CALL:
	case EVENT_FAULT:
	case EVENT_RESIDENT_SIZE:
	case EVENT_DESCRIPTORS_CLOSED:
	case EVENT_IO_CALL:
	case EVENT_BLOCK:
	case EVENT_MISSED_IO:
	case EVENT_DEVICE_COUNTS:
	case EVENT_INTERFACE:
	case EVENT_ALLOCATIONS:
	case EVENT_FUNCTION_ENTRY:
	case EVENT_FUNCTION_EXIT:
	case EVENT_FUNCTION_PROFILE:
	case EVENT_TAG:
	case EVENT_HEAP_FREE:
	case EVENT_HEAP_TYPE:
	case EVENT_TOUCHED:
	case EVENT_MAPPING_USE:
	case EVENT_PERIOD:
	case EVENT_WAIT:
	case EVENT_OOM:
		CASES_OF(SNAPSHOT)
		break;
	}
	return false;
}

bool model_restate_stack(const struct model *model, uint32_t id, struct stack_event *stack)
{
	const struct known_stack *known = stack_table_find(&model->books.stacks, id);

	if (known)
		*stack = (struct stack_event){
			id, known->depth, known->frames, known->truncated, known->places, false
		};
	return known;
}
