#include "model/memory/reckon/heap_pages.h"

#include <math.h>
#include <string.h>

/* Sums over samples, each times its weight. */
struct sums {
	double blocks, variance, byte_ns;
	double resident; /* of the blocks themselves */
	double pinned;   /* see pinned_by() */
	double pinned_variance;
	double in_earlier_pages;
};

static uint64_t resident_between(const struct page_tree *pages, uint64_t start, uint64_t end)
{
	uint64_t page_size = UINT64_C(1) << pages->page_shift;
	uint64_t low = align_down(start, page_size);
	uint64_t high = align_up(end, page_size);

	if (start >= end)
		return 0;
	return page_tree_resident_in(pages, low, high) -
	       (page_tree_resident_in(pages, low, low + page_size) ? start - low : 0) -
	       (page_tree_resident_in(pages, high - page_size, high) ? high - end : 0);
}

/* What is resident of a page in which the probes have seen every block that starts. */
static uint64_t known_bytes_at(const struct space *space, uint64_t page)
{
	return resident_between(&space->heap->earlier, page, page + HEAP_PAGE_BYTES)
		       ? 0
		       : resident_between(&space->pages, page, page + HEAP_PAGE_BYTES);
}

/*
 * A page is shared among the live blocks that start in it. If none does, it belongs to the one that
 * reaches into it. So each page with a block in it is counted once. Where its blocks are not known,
 * a block has only its own bytes.
 */
static double pinned_by(const struct space *space, const struct heap_block_event *block)
{
	uint64_t end = heap_last_address(block) + 1;
	uint64_t first = align_down(block->address, HEAP_PAGE_BYTES);
	uint64_t last = align_down(end - 1, HEAP_PAGE_BYTES);
	const struct heap_page *head = id_map_get(&space->heap->pages, first);
	const struct heap_page *tail = id_map_get(&space->heap->pages, last);
	double bytes = (double)resident_between(&space->pages, first + HEAP_PAGE_BYTES, last);

	if (head->is_counted && known_bytes_at(space, first))
		bytes += (double)HEAP_PAGE_BYTES / MAX(head->blocks, 1);
	else
		bytes += (double)resident_between(&space->pages, block->address,
						  MIN(end, first + HEAP_PAGE_BYTES));
	if (last == first)
		return bytes;
	if (tail->is_counted && known_bytes_at(space, last))
		return bytes + (tail->blocks ? 0 : (double)HEAP_PAGE_BYTES);
	return bytes + (double)resident_between(&space->pages, last, end);
}

static void add_sample(struct sums *sums, const struct space *space,
		       const struct heap_sample *sample, uint64_t time_ns)
{
	const struct heap_block_event *block = &sample->block;
	uint64_t end = block->address + block->size;
	double weight = heap_sample_weight(block);
	double bytes = (double)heap_sample_bytes(block);
	double pinned = weight * pinned_by(space, block);

	sums->blocks += weight;
	sums->variance += bytes * bytes * (1 - 1 / weight);
	sums->byte_ns += bytes * (double)MAX((int64_t)(time_ns - sample->born_ns), 0);
	sums->resident += weight * (double)resident_between(&space->pages, block->address, end);
	sums->pinned += pinned;
	sums->pinned_variance += pinned * pinned * (1 - 1 / weight);
	sums->in_earlier_pages +=
		weight * (double)resident_between(&space->heap->earlier, block->address, end);
}

static uint64_t whole(double value)
{
	return value > 0 ? (uint64_t)fmin(value + 0.5, 0x1p62) : 0;
}

static bool is_heap_part(const struct space *space, const struct stack_table *stacks,
			 const struct vma *vma, struct created_part part)
{
	const struct known_stack *creator = stack_table_find(stacks, part.creation->stack);
	enum heap_manager manager = creator ? creator->blame.manager : MANAGER_NONE;

	if (vma->flags & VMA_FILE)
		return false;
	if (strcmp(vma->name, "[heap]") == 0 || manager == MANAGER_GLIBC ||
	    manager == MANAGER_OTHER_MALLOC)
		return true;
	return page_tree_resident_in(&space->heap->used, part.start, part.end);
}

static void split_resident(struct heap_reckoning *reckoning, const struct space *space,
			   const struct stack_table *stacks, const struct sums *all)
{
	uint64_t resident = 0, earlier = 0;

	SPACE_FOR_EACH_VMA(vma, space)
		CREATORS_FOR_EACH_PART(part, &space->creators, &vma->range) {
			if (!is_heap_part(space, stacks, vma, part))
				continue;
			resident += page_tree_resident_in(&space->pages, part.start, part.end);
			earlier +=
				page_tree_resident_in(&space->heap->earlier, part.start, part.end);
		}
	reckoning->live_bytes = MIN(whole(all->resident), resident);
	resident -= reckoning->live_bytes;
	reckoning->earlier_bytes = MIN(whole((double)earlier - all->in_earlier_pages), resident);
	resident -= reckoning->earlier_bytes;
	reckoning->holes_bytes = MIN(whole(all->pinned - all->resident), resident);
	reckoning->returnable_bytes = resident - reckoning->holes_bytes;
	reckoning->error_bytes = whole(2 * sqrt(all->pinned_variance));
}

/*
 * An even share of a full page is more than a small block's size. The total is right, so each
 * stack's surplus is scaled to add up to the holes.
 */
static void add_rows(struct heap_reckoning *reckoning, const struct heap *heap,
		     const struct id_map *by_stack)
{
	double surplus = 0;

	ID_MAP_FOR_EACH(const struct sums, sums, by_stack)
		surplus += (double)whole(sums->pinned - sums->resident);
	ID_MAP_FOR_EACH(const struct sums, sums, by_stack) {
		const struct heap_flow *flow =
			id_map_get(&heap->flows, id_map_key_at(by_stack, sums_position));
		double share = (double)whole(sums->pinned - sums->resident) / fmax(surplus, 1);

		ARRAY_PUSH(
			&reckoning->rows,
			(struct heap_row){
				*flow, sums->blocks, sums->variance,
				whole(sums->byte_ns / (double)MAX(flow->live_bytes, 1)),
				whole(sums->resident + share * (double)reckoning->holes_bytes) });
	}
}

struct heap_reckoning heap_reckon(const struct space *space, const struct stack_table *stacks,
				  uint64_t time_ns)
{
	const struct heap *heap = space->heap;
	struct heap_reckoning reckoning = heap->at_stop;
	struct id_map by_stack = { 0 };
	struct sums all = { 0 };

	reckoning.rows = (__typeof__(reckoning.rows)){ 0 };
	ARRAY_FOR_EACH(row, &heap->at_stop.rows)
		ARRAY_PUSH(&reckoning.rows, *row);
	if (heap->is_stopped)
		return reckoning;
	reckoning.time_ns = time_ns;
	ID_MAP_FOR_EACH(const struct heap_sample, sample, &heap->samples) {
		struct sums *sums = id_map_get(&by_stack, sample->stack);

		if (!sums)
			id_map_put(&by_stack, sample->stack, sums = NEW(struct sums));
		add_sample(sums, space, sample, time_ns);
	}
	ID_MAP_FOR_EACH(const struct sums, sums, &by_stack) {
		all.resident += sums->resident;
		all.pinned += sums->pinned;
		all.pinned_variance += sums->pinned_variance;
		all.in_earlier_pages += sums->in_earlier_pages;
	}
	split_resident(&reckoning, space, stacks, &all);
	add_rows(&reckoning, heap, &by_stack);
	id_map_clear(&by_stack, free);
	return reckoning;
}
