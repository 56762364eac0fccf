#include "model/memory/use/heap.h"

#include <string.h>

#define FIRST_SLOT_NS NS_PER_MS

struct heap *heap_create(const char *allocator, const struct page_tree *resident, uint64_t time_ns)
{
	struct heap *heap = NEW(struct heap);

	heap->allocator = xstrdup(allocator);
	heap->since_ns = time_ns;
	page_tree_init(&heap->earlier, resident->page_shift);
	page_tree_init(&heap->used, resident->page_shift);
	page_tree_copy(&heap->earlier, 0, resident, 0, ADDRESS_LIMIT);
	return heap;
}

void heap_destroy(struct heap *heap)
{
	if (!heap)
		return;
	id_map_clear(&heap->samples, free);
	id_map_clear(&heap->pages, free);
	id_map_clear(&heap->flows, free);
	page_tree_deinit(&heap->earlier);
	page_tree_deinit(&heap->used);
	ARRAY_FREE(&heap->at_stop.rows);
	free(heap->allocator);
	free(heap);
}

static void end_slot(struct heap *heap)
{
	ID_MAP_FOR_EACH(struct heap_flow, flow, &heap->flows)
		flow->trend[heap->filled_slots] = flow->live_bytes;
	if (++heap->filled_slots < HEAP_TREND_SLOTS)
		return;
	heap->filled_slots /= 2;
	heap->slot_ns *= 2;
	ID_MAP_FOR_EACH(struct heap_flow, flow, &heap->flows)
		for (size_t i = 0; i < heap->filled_slots; i++)
			flow->trend[i] = flow->trend[2 * i + 1];
}

static void advance(struct heap *heap, uint64_t time_ns)
{
	if (!heap->slot_ns) {
		heap->slot_ns = FIRST_SLOT_NS;
		heap->first_call_ns = heap->latest_call_ns = time_ns;
	}
	heap->latest_call_ns = MAX(heap->latest_call_ns, time_ns);
	while ((heap->latest_call_ns - heap->first_call_ns) / heap->slot_ns > heap->filled_slots)
		end_slot(heap);
}

static void hold_page(struct heap *heap, uint64_t address, int change)
{
	uint64_t key = align_down(address, HEAP_PAGE_BYTES);
	struct heap_page *page = id_map_get(&heap->pages, key);

	if (!page)
		id_map_put(&heap->pages, key, page = NEW(struct heap_page));
	page->samples += change;
	if (!page->samples)
		free(id_map_remove(&heap->pages, key));
}

/* Takes it out again if @sign is -1. */
static struct heap_flow *count_sample(struct heap *heap, const struct heap_sample *sample, int sign)
{
	struct heap_flow *flow = id_map_get(&heap->flows, sample->stack);

	if (!flow)
		id_map_put(&heap->flows, sample->stack, flow = NEW(struct heap_flow));
	flow->stack = sample->stack;
	flow->samples += sign;
	flow->live_bytes += sign * heap_sample_bytes(&sample->block);
	hold_page(heap, sample->block.address, sign);
	hold_page(heap, heap_last_address(&sample->block), sign);
	return flow;
}

void heap_free_block(struct heap *heap, uint64_t address, uint64_t time_ns)
{
	struct heap_sample *sample = id_map_remove(&heap->samples, address);

	advance(heap, time_ns);
	if (sample)
		count_sample(heap, sample, -1);
	free(sample);
}

void heap_add_block(struct heap *heap, const struct heap_block_event *block, uint32_t stack,
		    uint64_t time_ns)
{
	if (block->address >= ADDRESS_LIMIT || block->size >= ADDRESS_LIMIT - block->address)
		return;

	struct heap_sample *sample = NEW(struct heap_sample);

	heap_free_block(heap, block->address, time_ns); /* whose end may have been lost */
	*sample = (struct heap_sample){ *block, time_ns - block->age_ns, stack };
	id_map_put(&heap->samples, block->address, sample);
	count_sample(heap, sample, 1)->allocated_bytes += heap_sample_bytes(block);
	page_tree_touch(&heap->used,
			align_down(block->address, UINT64_C(1) << heap->used.page_shift));
}

void heap_count_page(struct heap *heap, const struct heap_page_event *page)
{
	struct heap_page *known = id_map_get(&heap->pages, page->address);

	if (known)
		*known = (struct heap_page){ known->samples, true, page->blocks };
}

void heap_reset_activity(struct heap *heap, uint64_t time_ns)
{
	if (heap->is_stopped)
		return;
	heap->since_ns = time_ns;
	heap->slot_ns = heap->filled_slots = 0;
	heap->first_call_ns = heap->latest_call_ns = time_ns;
	ID_MAP_FOR_EACH(struct heap_flow, flow, &heap->flows)
		flow->allocated_bytes = flow->live_bytes;
}

void heap_mark_stacks(const struct heap *heap, struct stack_set *needed)
{
	ID_MAP_FOR_EACH(const struct heap_flow, flow, &heap->flows)
		if (flow->samples)
			stack_set_add(needed, flow->stack);
}

void heap_drop_stacks(struct heap *heap, const struct stack_set *dropped)
{
	for (uint32_t id = 1; id <= STACK_MAX_ID; id++) {
		const struct heap_flow *flow =
			stack_set_has(dropped, id) ? id_map_get(&heap->flows, id) : NULL;

		if (flow && !flow->samples)
			free(id_map_remove(&heap->flows, id));
	}
}

uint64_t heap_live_at_quarter(const struct heap *heap, const struct heap_flow *flow,
			      unsigned quarters)
{
	unsigned slots = (2 * heap->filled_slots + 1) * quarters / 8;

	return quarters < 4 && slots ? flow->trend[slots - 1] : flow->live_bytes;
}

size_t heap_own_bytes(const struct heap *heap)
{
	if (!heap)
		return 0;
	return heap->samples.count * sizeof(struct heap_sample) +
	       heap->flows.count * sizeof(struct heap_flow) +
	       (heap->samples.capacity + heap->pages.capacity) * sizeof(struct id_map_slot) +
	       heap->earlier.heap_bytes + heap->used.heap_bytes;
}
