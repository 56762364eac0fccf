#include "capture/memory/heap.h"

#include "base/array.h"
#include "capture/memory/samples.h"
#include "capture/ring/emit.h"

#define PAGES_PER_POLL 8192
/* The probes' entries for programs that have ended are sought when they could be this many. */
#define SWEEP_AT_ENTRIES 16384
#define CENSUS_PERIOD_NS (200 * NS_PER_MS)
#define CENSUS_REST_FACTOR 20
#define UNSENT UINT32_MAX

/* Where a block that was picked starts or ends. */
struct watched_page {
	uint64_t address;
	uint32_t samples, sent_blocks;
};

static void watch_page(struct watched_heap *heap, uint64_t address, int change)
{
	uint64_t key = align_down(address, HEAP_PAGE_BYTES);
	struct watched_page *page = id_map_get(&heap->pages, key);

	if (!page) {
		id_map_put(&heap->pages, key, page = NEW(struct watched_page));
		*page = (struct watched_page){ key, 0, UNSENT };
	}
	page->samples += change;
	if (!page->samples)
		free(id_map_remove(&heap->pages, key));
}

static void forget_block(struct watched_heap *heap, uint64_t address)
{
	uintptr_t size = (uintptr_t)id_map_remove(&heap->sizes, address);

	if (!size)
		return;
	watch_page(heap, address, -1);
	watch_page(heap, address + size - 1, -1);
}

void decode_heap_block(struct capture *capture, const struct record *header)
{
	const struct heap_block_record *record = (const void *)header;
	struct traced_process *process = processes_find(capture, header->pid);
	uint64_t address = record->key.address;
	uintptr_t size = MAX(record->size, 1);
	struct event event;

	event_from_record(&event, record->period_bytes ? EVENT_HEAP_BLOCK : EVENT_HEAP_FREE,
			  header);
	samples_claim(capture, &event, header);
	if (!process)
		return;
	if (process->heap.image != record->key.image) /* the kernel has mapped a page for probes */
		capture->doubts |= DOUBT_VMAS | DOUBT_PAGES;
	process->heap.image = record->key.image;
	forget_block(&process->heap, address);
	if (record->period_bytes) {
		id_map_put(&process->heap.sizes, address, (void *)size);
		watch_page(&process->heap, address, 1);
		watch_page(&process->heap, address + size - 1, 1);
		event.heap_block =
			(struct heap_block_event){ address, record->size, record->period_bytes, 0 };
	} else {
		event.heap_free.address = address;
	}
	capture_emit(capture, &event);
}

static void send_page(struct capture *capture, const struct traced_process *process,
		      struct watched_page *page)
{
	struct heap_key key = { process->heap.image, page->address };
	struct heap_page value = { 0 };
	uint32_t blocks = 0;

	probe_map_get(&capture->probes.heap_pages, &key, &value);
	for (size_t i = 0; i < ARRAY_SIZE(value.starts); i++)
		blocks += __builtin_popcountll(value.starts[i]);
	if (blocks == page->sent_blocks)
		return;
	page->sent_blocks = blocks;
	capture_emit(capture, &(struct event){ .type = EVENT_HEAP_PAGE,
					       .pid = process->pid,
					       .heap_page = { page->address, blocks } });
}

/* Each call goes on from where the last one stopped. */
static void send_pages(struct capture *capture, struct traced_process *process, size_t most)
{
	struct watched_heap *heap = &process->heap;

	for (size_t left = MIN(most, heap->pages.count); left;) {
		struct watched_page *page = id_map_next(&heap->pages, &heap->position);

		heap->position = page ? heap->position : 0;
		left -= page != NULL;
		if (page)
			send_page(capture, process, page);
	}
}

/* Returns how many entries it has deleted. */
static int64_t sweep(const struct probe_map *map, const struct id_map *living)
{
	ARRAY(struct heap_key) dead = { 0 };
	struct heap_key key;
	int64_t deleted = 0;

	for (const void *after = NULL; probe_map_next_key(map, after, &key); after = &key)
		if (!id_map_get(living, key.image))
			ARRAY_PUSH(&dead, key);
	ARRAY_FOR_EACH(each, &dead)
		deleted += probe_map_delete(map, each);
	ARRAY_FREE(&dead);
	return deleted;
}

static void sweep_ended(struct capture *capture)
{
	struct shared_state *shared = capture->probes.shared;
	struct id_map living = { 0 };

	ID_MAP_FOR_EACH(struct traced_process, process, &capture->processes)
		id_map_put(&living, process->heap.image, process);
	__atomic_fetch_sub(&shared->heap_pages, sweep(&capture->probes.heap_pages, &living),
			   __ATOMIC_RELAXED);
	__atomic_fetch_sub(&shared->heap_samples, sweep(&capture->probes.heap_samples, &living),
			   __ATOMIC_RELAXED);
	id_map_clear(&living, NULL);
	capture->ended_heap_entries = 0;
}

static void take_census(struct capture *capture)
{
	uint64_t began_ns = capture_clock(capture);

	if (capture->stacks)
		stacks_take_census(capture->stacks);
	capture->census_due_ns =
		began_ns +
		MAX(CENSUS_PERIOD_NS, CENSUS_REST_FACTOR * (capture_clock(capture) - began_ns));
}

static void stop_watching(struct capture *capture)
{
	if (capture->probes.shared->heap_is_stopped)
		return;
	capture->probes.shared->heap_is_stopped = true;
	ID_MAP_FOR_EACH(struct traced_process, process, &capture->processes)
		send_pages(capture, process, SIZE_MAX);
}

void heap_keep_up(struct capture *capture)
{
	if (!(capture->probes.sources & SOURCE_HEAP))
		return;
	if (capture->options.heap_ns && capture_clock(capture) >= capture->options.heap_ns)
		stop_watching(capture);
	if (capture_clock(capture) >= capture->census_due_ns)
		take_census(capture);
}

void heap_poll(struct capture *capture, bool last)
{
	if (!(capture->probes.sources & SOURCE_HEAP))
		return;
	ID_MAP_FOR_EACH(struct traced_process, process, &capture->processes)
		send_pages(capture, process, last ? SIZE_MAX : PAGES_PER_POLL);
	if (last)
		take_census(capture);
	else if (capture->ended_heap_entries >= SWEEP_AT_ENTRIES)
		sweep_ended(capture);
	if (last && capture->probes.shared->heap_was_full)
		capture_emit(
			capture,
			&(struct event){
				.type = EVENT_UNAVAILABLE,
				.unavailable = { SOURCE_HEAP,
						 "blocks lay in more than 8G of pages, "
						 "so what the later ones pin is not known" } });
}

void heap_forget(struct traced_process *process)
{
	id_map_clear(&process->heap.sizes, NULL);
	id_map_clear(&process->heap.pages, free);
	process->heap = (struct watched_heap){ 0 };
}

void heap_end_program(struct capture *capture, struct traced_process *process)
{
	send_pages(capture, process, SIZE_MAX);
	if (process->heap.image) /* its pages without samples are not known */
		capture->ended_heap_entries += process->heap.sizes.count + SWEEP_AT_ENTRIES / 64;
	heap_forget(process);
}

uint64_t heap_count_calls(const struct capture *capture)
{
	uint64_t calls = 0;

	for (size_t cpu = 0; capture->probes.sources & SOURCE_HEAP && cpu < CPU_SLOTS; cpu++)
		calls += capture->probes.shared->cpus[cpu].heap_calls;
	return calls;
}
