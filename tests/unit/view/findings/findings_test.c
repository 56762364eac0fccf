/* Each rule, just above its threshold and just below. */
#include "model/story.h"

#include "base/row.h"

#define AT GIB
#define DISK DEVICE_NUMBER(8, 0)
#define TIMES(count) for (uint64_t i = 0; i < (count); i++)

/* Each plants its trouble in the function "culprit", as much as @amount says. */
typedef void plant(struct story *story, uint64_t amount);

static void take(struct story *story, uint64_t start, uint64_t size)
{
	story_mmap(story, start, size);
	story_touch(story, start, size);
}

static void pass(struct story *story, uint64_t ms)
{
	story->now_ns += ms * NS_PER_MS;
	STORY_SEND(story, EVENT_TICK, .tick = { story->now_ns / NS_PER_SECOND });
}

static void peak(struct story *story, uint64_t mib)
{
	take(story, AT, mib * MIB);
	story_munmap(story, AT, mib * MIB);
}

static void growth(struct story *story, uint64_t kib_each_step)
{
	TIMES(50)
	{
		take(story, AT + i * MIB, kib_each_step * KIB);
		pass(story, 100);
	}
}

static void refault(struct story *story, uint64_t times)
{
	TIMES(times)
	peak(story, 1);
}

static void copy_on_write(struct story *story, uint64_t mib)
{
	take(story, AT, mib * MIB);
	story_spawn(story, TARGET + 1, false, false);
	story_vma(story, CAUSE_FORK,
		  (struct vma_info){ AT, AT + mib * MIB, .flags = ANON_RW | VMA_PAGES_INHERITED });
	story_touch(story, AT, mib * MIB);
}

static void huge_bloat(struct story *story, uint64_t zeros_in_100)
{
	story_mmap(story, AT, 64 * MIB);
	TIMES(32)
	story_fault(story, AT + i * 2 * MIB, FAULT_WRITTEN, 21);
	STORY_SEND(story, EVENT_COUNTER, .counter = { COUNTER_HUGE_SAMPLES, 100 });
	STORY_SEND(story, EVENT_COUNTER, .counter = { COUNTER_HUGE_ZEROS, zeros_in_100 });
}

static void huge_gain(struct story *story, uint64_t mib)
{
	take(story, AT, mib * MIB);
}

static void map_limit(struct story *story, uint64_t count)
{
	TIMES(count)
	story_mmap(story, AT + 2 * i * PAGE, PAGE);
}

static void fault_stalls(struct story *story, uint64_t ms)
{
	story_vma(story, CAUSE_INITIAL,
		  (struct vma_info){ AT, 2 * AT, .flags = VMA_READ | VMA_FILE, .name = "/data" });
	TIMES(ms)
	{
		STORY_SEND(story, EVENT_FAULT,
			   .fault = { AT + i * PAGE, FAULT_MAJOR, SMALLEST_PAGE_SHIFT,
				      .latency_ns = NS_PER_MS });
		pass(story, 2);
	}
}

static void read_file(struct story *story, uint64_t asked, uint64_t fetched)
{
	STORY_SEND(story, EVENT_DESCRIPTOR,
		   .descriptor = { 3, DESCRIPTOR_DISK, .identity = 1, .name = "/culprit" });
	STORY_SEND(story, EVENT_BLOCK,
		   .block = { BLOCK_READ, REASON_READAHEAD, DISK, DISK, .bytes = fetched,
			      .file = "/culprit" });
	STORY_SEND(story, EVENT_IO_CALL,
		   .io_call = { IO_CALL_READ, 0, 3, NO_DESCRIPTOR, asked, 1 });
}

static void readahead_waste(struct story *story, uint64_t mib)
{
	read_file(story, MIB, mib * MIB);
}

static void busy_file(struct story *story, uint64_t mib)
{
	read_file(story, mib * MIB, mib * MIB);
}

static void oom(struct story *story, uint64_t is_killed)
{
	take(story, AT, MIB);
	STORY_SEND(story, EVENT_EXIT, .exit = { 9, .oom_killed = is_killed });
}

static void lost_events(struct story *story, uint64_t count)
{
	TIMES(count)
	STORY_SEND(story, EVENT_LOSS, .loss = { LOSS_FAULTS, LOSS_RING_FULL, 1 });
}

/* One block at the start of each page, in a heap that another function has grown. */
static void fill_heap(struct story *story, uint64_t pages, uint64_t blocks, uint64_t size,
		      uint64_t ms)
{
	uint32_t culprit = story->stack;

	STORY_SEND(story, EVENT_HEAP_WATCH, .heap_watch = { "libc.so.6", false });
	STORY_STACK(story, "sbrk (libc.so.6)", "malloc (libc.so.6)", "innocent (app)");
	STORY_SEND(story, EVENT_MAP_CALL,
		   .map_call = { MAP_CALL_BRK, .address = AT, .length = pages * PAGE });
	story_vma(story, CAUSE_CALL,
		  (struct vma_info){ AT, AT + pages * PAGE, .flags = ANON_RW, .name = "[heap]" });
	story_touch(story, AT, pages * PAGE);
	story->stack = culprit;
	TIMES(blocks)
	{
		story->now_ns += ms * NS_PER_MS / blocks;
		STORY_SEND(story, EVENT_HEAP_BLOCK, .heap_block = { AT + i * PAGE, size, 1, 0 });
		STORY_SEND(story, EVENT_HEAP_PAGE, .heap_page = { AT + i * PAGE, 1 });
	}
}

static void leak(struct story *story, uint64_t ms)
{
	fill_heap(story, 5000, 5000, 4000, ms);
}

static void live_blocks(struct story *story, uint64_t blocks)
{
	fill_heap(story, blocks, blocks, 4000, 0);
}

static void fragmentation(struct story *story, uint64_t size)
{
	fill_heap(story, 5000, 5000, size, 0);
}

static void untrimmed(struct story *story, uint64_t mib)
{
	fill_heap(story, mib * MIB / PAGE, 1, 64, 0);
}

static void multiplying(struct story *story, uint64_t more)
{
	STORY_SEND(story, EVENT_HEAP_TYPE, .heap_type = { 1, "culprit", true, 90000, 9000000 });
	STORY_SEND(story, EVENT_HEAP_TYPE,
		   .heap_type = { 2, "culprit", true, 90000 + more, 9000000 + 100 * more });
}

static void cold(struct story *story, uint64_t touched_mib)
{
	struct event touched = { EVENT_TOUCHED, .touched = { 0 } };

	take(story, AT, 40 * MIB);
	memset(touched.touched.pages, 0xff, sizeof(touched.touched.pages));
	TIMES(touched_mib / 2)
	{
		touched.touched.window = AT + i * 2 * MIB;
		story_send(story, touched);
	}
	STORY_SEND(story, EVENT_PERIOD, .period = { NS_PER_SECOND, 0 });
}

static void cgroup_cache(struct story *story, uint64_t mib)
{
	STORY_SEND(story, EVENT_CGROUP,
		   .cgroup = { "/culprit", mib * MIB, 100 * MIB, .cache_bytes = mib * MIB });
}

static void cgroup_shmem(struct story *story, uint64_t mib)
{
	STORY_SEND(story, EVENT_CGROUP,
		   .cgroup = { "/a", mib * MIB, 100 * MIB, .shared_bytes = mib * MIB });
	STORY_SEND(story, EVENT_CGROUP_FILE,
		   .cgroup_file = { "/a", "/dev/shm/culprit", 0, true, MIB });
}

static void thrashing(struct story *story, uint64_t mib)
{
	cgroup_cache(story, 100);
	STORY_SEND(story, EVENT_CGROUP_PRESSURE,
		   .cgroup_pressure = { "/culprit", .refaults = 900000 });
	STORY_SEND(story, EVENT_CGROUP_PRESSURE,
		   .cgroup_pressure = { "/culprit", .refaults = 900000 + mib * MIB / PAGE });
}

static void memory_pressure(struct story *story, uint64_t ms)
{
	STORY_SEND(story, EVENT_WAIT, .wait = { WAIT_CGROUP_RECLAIM, ms * NS_PER_MS });
	pass(story, 2000);
}

static const struct trial {
	const char *kind;
	plant *plant;
	uint64_t too_little, enough;
	const char *words;
} trials[] = {
	{ "peak", peak, 15, 17, "peaked at 17M" },
	{ "growth", growth, 80, 128, "by 1.22M a second" },
	{ "refault", refault, 30, 41, "40M was given back" },
	{ "copy_on_write", copy_on_write, 15, 17, "copied 17M" },
	{ "huge_bloat", huge_bloat, 40, 75, "About 48M of the 64M" },
	{ "huge_gain", huge_gain, 250, 256, "about 128 faults" },
	{ "map_limit", map_limit, 9900, 10000, "reached 10000 mappings" },
	{ "fault_stalls", fault_stalls, 45, 55, "mapped files to be read" },
	{ "readahead", readahead_waste, 16, 18, "fetched 18M" },
	{ "busy_file", busy_file, 31, 33, "33M was read" },
	{ "oom", oom, false, true, "ended target (100)" },
	{ "lost_events", lost_events, 0, 1, "1 event was lost" },
	{ "leak", leak, 150, 250, "grows and is never freed: 19.1M" },
	{ "live_blocks", live_blocks, 500, 600, "600 live blocks" },
	{ "fragmentation", fragmentation, 1100, 1000, "fragmented: 19.5M is held by 4.77M" },
	{ "untrimmed", untrimmed, 7, 9, "the allocator is keeping free memory" },
	{ "multiplying", multiplying, 20000, 52000, "+52000 culprit" },
	{ "cold", cold, 22, 16, "Only 16M of the 40M" },
	{ "cgroup_cache", cgroup_cache, 75, 85, "85M of that is file cache" },
	{ "cgroup_shmem", cgroup_shmem, 45, 55, "take 55M of the 100M" },
	{ "thrashing", thrashing, 190, 210, "read 210M again" },
	{ "memory_pressure", memory_pressure, 190, 210, "reclaiming in their cgroup" },
};

/* The text of the finding of the trial's kind, or NULL. */
static char *outcome(const struct trial *trial, uint64_t amount)
{
	struct story *story = story_begin(NULL, NULL);
	char *text = NULL;

	STORY_SEND(story, EVENT_READY);
	STORY_STACK(story, "culprit (app)", "main (app)");
	trial->plant(story, amount);
	TABLE_FOR_EACH_ROW(row, story_table(story, "findings", "findings")) {
		assert_null(strstr(row_text(row, "text"), "innocent"));
		if (!text && row_says(row, "kind", trial->kind))
			text = xstrdup(row_text(row, "text"));
	}
	story_end(story);
	return text;
}

static void fires_above_its_threshold_and_not_below(void **state)
{
	const struct trial *trial = *state;
	char *text = outcome(trial, trial->enough);
	bool has_culprit = trial->plant != lost_events && trial->plant != untrimmed;

	if (!text || !strstr(text, trial->words) || (has_culprit && !strstr(text, "culprit")))
		fail_msg("found: %s", text ?: "nothing");
	free(text);
	assert_null(outcome(trial, trial->too_little));
}

static void growth_of_a_heap_is_not_blamed_on_who_needed_the_page(void **state UNUSED)
{
	struct story *story = story_begin(NULL, NULL);

	STORY_SEND(story, EVENT_READY);
	STORY_STACK(story, "mmap (libjemalloc.so.2)", "malloc (libjemalloc.so.2)",
		    "innocent (app)");
	growth(story, 512);

	const char *text = text_at(story_table(story, "findings", "findings"), 0, "text");

	assert_non_null(strstr(text, "not who keeps the memory; --heap says"));
	story_end(story);
}

int main(void)
{
	struct CMUnitTest tests[1 + ARRAY_SIZE(trials)] = { cmocka_unit_test(
		growth_of_a_heap_is_not_blamed_on_who_needed_the_page) };

	for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
		tests[1 + i] = (struct CMUnitTest){ trials[i].kind,
						    fires_above_its_threshold_and_not_below,
						    .initial_state = (void *)&trials[i] };
	return cmocka_run_group_tests_name("findings", tests, NULL, NULL);
}
