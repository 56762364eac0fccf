#include "model/mirror.h"

#include "base/alloc.h"
#include "model/memory/map/claiming.h"
#include "model/parts.h"

/* NULL if the model would ignore events about that process's memory. */
static const struct space *space_of(const struct model *model, uint32_t pid)
{
	const struct process *process = process_table_find(&model->books.processes, pid);

	return process && process->space && process->space->owner ? process->space : NULL;
}

bool mirror_totals(const struct model *model, uint32_t pid, struct mirror_totals *totals)
{
	const struct space *space = space_of(model, pid);

	if (space)
		*totals = (struct mirror_totals){ space->usage.all.vmas, space->usage.all.vm_bytes,
						  space_resident(space), space->overdue_bytes };
	return space;
}

bool mirror_next_vma(const struct model *model, uint32_t pid, uint64_t address,
		     struct vma_info *vma)
{
	const struct space *space = space_of(model, pid);
	const struct vma *found = space ? space_first_vma(space, address, ADDRESS_LIMIT) : NULL;

	if (found)
		*vma = vma_describe(found);
	return found;
}

uint32_t *mirror_list_threads(const struct model *model, uint32_t pid, size_t *count)
{
	const struct process *process = process_table_find(&model->books.processes, pid);

	*count = 0;
	if (!process)
		return NULL;

	uint32_t *tids = xcalloc(process->threads.count, sizeof(*tids));

	for (size_t position = 0; id_map_next(&process->threads, &position);)
		tids[(*count)++] = id_map_key_at(&process->threads, position);
	return tids;
}

bool mirror_has_thread(const struct model *model, uint32_t pid, uint32_t tid)
{
	const struct process *process = process_table_find(&model->books.processes, pid);

	return process && id_map_get(&process->threads, tid);
}

static bool vmas_agree(const struct space *space, const struct vmas_event *raw)
{
	struct vma_info vmas[VMAS_EVENT_MAX];
	struct vmas_event event = vmas_normalize(raw, UINT64_C(1) << space->pages.page_shift, vmas);
	uint32_t matched = 0;

	SPACE_FOR_EACH_VMA_IN(vma, space, event.start, event.end)
		if (matched == event.count || !vma_matches(vma, &vmas[matched++]))
			return false;
	return matched == event.count;
}

static bool window_agrees(const struct page_tree *pages, struct page_run *run, bool only_adds)
{
	struct page_run known = page_tree_window(pages, run->start, run->end);

	if (only_adds)
		return !page_tree_add_known(pages, run);
	return known.entry_shift == run->entry_shift &&
	       memcmp(&known.resident, &run->resident, sizeof(run->resident)) == 0 &&
	       memcmp(&known.swapped, &run->swapped, sizeof(run->swapped)) == 0;
}

static bool entries_agree(const struct page_tree *pages, const struct page_run *run)
{
	uint64_t size = UINT64_C(1) << run->entry_shift;
	uint64_t at = align_up(run->start, size);
	unsigned shift = size < page_run_window_size(run) ? run->page_shift : run->entry_shift;

	for (struct page_run known; page_tree_next(pages, at, align_down(run->end, size), &known);
	     at = known.end)
		if (known.entry_shift != shift)
			return false;
	return page_tree_resident_in(pages, run->start, run->end) == run->end - run->start;
}

static bool is_absent(const struct page_tree *pages, uint64_t start, uint64_t end)
{
	for (struct page_run known; page_tree_next(pages, start, end, &known); start = known.end)
		if (page_run_resident_bytes(&known) || !page_bits_empty(&known.swapped))
			return false;
	return true;
}

static bool run_agrees(const struct page_tree *pages, struct page_run *run, bool only_adds)
{
	if (run->state == PAGES_LISTED)
		return window_agrees(pages, run, only_adds);
	if (run->state == PAGES_HUGE)
		return entries_agree(pages, run);
	return only_adds || is_absent(pages, run->start, run->end);
}

static bool pages_agree(const struct space *space, const struct pages_event *event)
{
	struct page_run run = page_run_from_event(event, space->pages.page_shift);

	SPACE_FOR_EACH_VMA_IN(vma, space, run.start, run.end) {
		struct page_run part = page_run_clip(&run, vma->range.start, vma->range.end);

		if (!run_agrees(space_pages_of(space, vma), &part, event->cause == CAUSE_FAULT))
			return false;
	}
	return true;
}

bool mirror_agrees(const struct model *model, const struct event *event)
{
	const struct space *space = space_of(model, event->pid);

	if (event->type == EVENT_VMAS)
		return !space || vmas_agree(space, &event->vmas);
	return event->type == EVENT_PAGES && (!space || pages_agree(space, &event->pages));
}

static bool first_dropped(const struct page_tree *pages, const struct page_run *run,
			  uint64_t *address)
{
	struct page_run known;

	for (uint64_t at = run->start; page_tree_next(pages, at, run->end, &known);) {
		struct page_run dropped = page_run_window(&known, known.start);
		struct page_run seen = page_run_window(run, known.start);

		page_bits_remove(&dropped.resident, &seen.resident);
		page_bits_remove(&dropped.resident, &seen.swapped);

		uint64_t page = page_bits_find(&dropped.resident, 0, true);

		if (page < WINDOW_PAGES) {
			*address = align_down(known.start, page_run_window_size(run)) +
				   (page << run->page_shift);
			return true;
		}
		at = dropped.end;
	}
	return false;
}

bool mirror_first_dropped_page(const struct model *model, const struct event *event,
			       uint64_t *address)
{
	const struct space *space = space_of(model, event->pid);

	if (!space || event->pages.state == PAGES_HUGE)
		return false;

	struct page_run run = page_run_from_event(&event->pages, space->pages.page_shift);

	SPACE_FOR_EACH_VMA_IN(vma, space, run.start, run.end) {
		struct page_run part = page_run_clip(&run, vma->range.start, vma->range.end);

		if (!(vma->flags & (VMA_FILE | VMA_SHARED)) &&
		    first_dropped(space_pages_of(space, vma), &part, address))
			return true;
	}
	return false;
}

bool mirror_next_private_window(const struct model *model, uint32_t pid,
				struct private_window *window)
{
	const struct space *space = space_of(model, pid);

	if (!space || space->owner->pid != pid)
		return false;
	SPACE_FOR_EACH_VMA_IN(vma, space, window->end, ADDRESS_LIMIT) {
		struct page_run part = { .end = MAX(window->end, vma->range.start) };

		if (vma->flags & VMA_SHARED || !claiming_next_window(space, vma->range.end, &part))
			continue;

		struct page_bits of_files =
			claims_in(&space->claims, window_number(space, part.start), true);

		window->address = align_down(part.start, page_run_window_size(&part));
		window->end = window->address + page_run_window_size(&part);
		window->claimed =
			claims_in(&space->claims, window_number(space, part.start), false);
		page_bits_add(&window->claimed, &of_files);
		return true;
	}
	return false;
}

uint64_t mirror_missed_faults(const struct model *model)
{
	const struct trace_info *trace = model_trace(model);

	if (trace_unavailable(trace, SOURCE_FAULTS))
		return trace->now_ns;
	return trace->start.light ? model_activity(model)->seen_faults
				  : damage_lost(&trace->damage);
}
