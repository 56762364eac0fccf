#include "model/memory/usage.h"

#include "model/memory/map/claiming.h"
#include "model/memory/reckon/heap_pages.h"
#include "model/memory/reckon/heat_period.h"

static void apply_watch(const struct change *change, const struct heap_watch_event *watch)
{
	struct space *space = change->space;
	uint64_t time_ns = change->event->time_ns;

	if (!space->heap)
		space->heap = heap_create(watch->allocator, &space->pages, time_ns);
	free(space->heap->allocator);
	space->heap->allocator = xstrdup(watch->allocator);
	if (!watch->stopped || space->heap->is_stopped)
		return;
	space->heap->at_stop = heap_reckon(space, &change->books->stacks, time_ns);
	space->heap->is_stopped = true;
}

/* A child's first blocks may come before the word that it is watched. */
static struct heap *watched_heap(const struct change *change)
{
	struct space *space = change->space;

	if (!space->heap && change->event->type == EVENT_HEAP_BLOCK)
		space->heap = heap_create("", &space->pages, change->event->time_ns);
	return space->heap && !space->heap->is_stopped ? space->heap : NULL;
}

static struct heat *heat_of(struct space *space)
{
	return space->heat = space->heat ?: NEW(struct heat);
}

void usage_apply(const struct change *change)
{
	const struct event *event = change->event;
	struct space *space = change->space;
	struct heap *heap = watched_heap(change);

	if (event->type == EVENT_HEAP_WATCH)
		apply_watch(change, &event->heap_watch);
	else if (event->type == EVENT_HEAP_BLOCK && heap)
		heap_add_block(heap, &event->heap_block, change_stack(change), event->time_ns);
	else if (event->type == EVENT_HEAP_FREE && heap)
		heap_free_block(heap, event->heap_free.address, event->time_ns);
	else if (event->type == EVENT_HEAP_PAGE && heap)
		heap_count_page(heap, &event->heap_page);
	else if (event->type == EVENT_HEAP_TYPE)
		census_add(&space->census, &event->heap_type, event->time_ns);
	else if (event->type == EVENT_TOUCHED)
		heat_touch(heat_of(space), window_number(space, event->touched.window),
			   &event->touched);
	else if (event->type == EVENT_MAPPING_USE)
		heat_state_use(heat_of(space), &event->mapping_use);
	else if (event->type == EVENT_PERIOD && heat_of(space))
		heat_end_period(space, &event->period, event->time_ns);
}
