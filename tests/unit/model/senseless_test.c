/* Events that are each well formed but make no sense together must not crash, leak or unbalance. */
#include <sys/mman.h>

#include "model/memory/map/residency.h"
#include "model/mirror.h"
#include "model/story.h"

#define PIDS 5

static uint64_t random_address(uint64_t *seed)
{
	static const uint64_t near[] = { 0, GIB, GIB, GIB, 8 * GIB, ADDRESS_LIMIT, UINT64_MAX };
	static const uint64_t units[] = { 1, PAGE, PAGE, 64 * KIB, 2 * MIB, 2 * MIB, GIB };

	return near[random_below(seed, ARRAY_SIZE(near))] +
	       (random_below(seed, 8) - 4) * units[random_below(seed, ARRAY_SIZE(units))];
}

static uint64_t random_length(uint64_t *seed)
{
	return random_below(seed, 30) ? PAGE << random_below(seed, 12) : random_address(seed);
}

static struct vmas_event random_vmas(uint64_t *seed, struct vma_info *vmas)
{
	static const char *const names[] = { "", "", "[heap]", "/lib/ld-2.so", "/x (deleted)" };
	struct vmas_event event = { random_below(seed, CAUSE_AUDIT + 1), random_address(seed),
				    .count = random_below(seed, 5), .vmas = vmas };

	event.end = event.start;
	for (uint32_t i = 0; i < event.count; i++) {
		vmas[i] = (struct vma_info){ .start = event.end + random_below(seed, 2) * PAGE,
					     .flags = random_below(seed, 2 * VMA_PAGES_INHERITED),
					     .inode = random_below(seed, 2),
					     .name = names[random_below(seed, ARRAY_SIZE(names))] };
		event.end = vmas[i].end = vmas[i].start + random_length(seed);
		if (random_below(seed, 4))
			vmas[i].flags &= ~VMA_HUGETLB;
	}
	event.end += random_below(seed, 4) ? 0 : random_length(seed);
	return event;
}

static uint32_t random_entry_shift(uint64_t *seed)
{
	static const uint32_t shifts[] = { 0, 12, 12, 12, 14, 16, 21, 21, 25, 30, 63 };

	return shifts[random_below(seed, ARRAY_SIZE(shifts))];
}

static struct pages_event random_pages(uint64_t *seed)
{
	struct pages_event event = { random_below(seed, CAUSE_AUDIT + 1),
				     random_below(seed, PAGES_LISTED + 1), random_address(seed),
				     .entry_shift = random_entry_shift(seed) };

	event.end = event.start + random_length(seed);
	for (unsigned i = 0; i < WINDOW_WORDS; i++) {
		event.resident[i] = random_below(seed, UINT64_MAX);
		event.swapped[i] = random_below(seed, UINT64_MAX);
	}
	return event;
}

static struct map_call_event random_call(uint64_t *seed)
{
	struct map_call_event call = { .call = random_below(seed, 2) ? random_below(seed, MAP_CALLS)
								     : MAP_CALL_MREMAP };

	call.error = random_below(seed, 5) ? 0 : random_below(seed, 30);
	call.address = random_address(seed);
	call.length = random_length(seed);
	call.new_address = random_address(seed);
	call.new_length = random_length(seed);
	call.protection = random_below(seed, 8);
	call.flags = random_below(seed, 32);
	call.latency_ns = random_below(seed, 1000);
	call.instruction = random_address(seed);
	return call;
}

static struct event random_task_event(uint64_t *seed)
{
	static const enum event_type types[] = {
		EVENT_PROCESS,   EVENT_PROCESS,     EVENT_EXEC,   EVENT_EXIT,
		EVENT_THREAD,    EVENT_THREAD_EXIT, EVENT_TICK,   EVENT_FAULT_TOTALS,
		EVENT_RSS_CHECK, EVENT_LOSS,        EVENT_RESYNC, EVENT_READY
	};
	struct event event = { .type = types[random_below(seed, ARRAY_SIZE(types))] };

	if (event.type == EVENT_PROCESS) {
		event.process.origin = random_below(seed, 3);
		event.process.parent_pid = TARGET + random_below(seed, PIDS);
		event.process.shares_space_with = TARGET + random_below(seed, 2 * PIDS);
		event.process.hidden = !random_below(seed, 4);
		event.process.comm = "joined";
	} else if (event.type == EVENT_EXEC) {
		event.exec.comm = "program";
	} else if (event.type == EVENT_THREAD) {
		event.thread.comm = "thread";
	} else if (event.type == EVENT_RSS_CHECK) {
		event.rss_check.unexplained_bytes = (int64_t)random_address(seed);
	} else if (event.type == EVENT_LOSS) {
		event.loss.count = random_below(seed, 10);
	}
	return event;
}

static struct event random_usage_event(uint64_t *seed)
{
	uint64_t address = random_address(seed);
	uint64_t amount = random_length(seed) % HEAP_MAX_BYTES;
	const struct event events[] = {
		{ EVENT_HEAP_WATCH, .heap_watch = { "libc.so.6", !random_below(seed, 8) } },
		{ EVENT_HEAP_BLOCK,
		  .heap_block = { address, amount >> random_below(seed, 20), 1 + amount, amount } },
		{ EVENT_HEAP_BLOCK, .heap_block = { address, 0, 1, UINT64_MAX } },
		{ EVENT_HEAP_FREE, .heap_free = { address } },
		{ EVENT_HEAP_PAGE, .heap_page = { address, random_below(seed, 3) } },
		{ EVENT_HEAP_TYPE,
		  .heap_type = { random_below(seed, 3), "T", true, address, address } },
		{ EVENT_TOUCHED, .touched = { address, { address, UINT64_MAX } } },
		{ EVENT_MAPPING_USE, .mapping_use = { address, amount, amount } },
		{ EVENT_PERIOD, .period = { address, amount } },
		{ EVENT_WAIT, .wait = { random_below(seed, WAIT_CAUSES), address } },
		{ EVENT_CGROUP, .cgroup = { "/a", address, amount, .shared_bytes = amount } },
		{ EVENT_CGROUP_PRESSURE,
		  .cgroup_pressure = { "/a", true, address, .refaults = address } },
		{ EVENT_CGROUP_FILE,
		  .cgroup_file = { "/a", "f", random_below(seed, 9), true, amount } },
		{ EVENT_OOM, .oom = { 1, "dd", "/a", address, amount, amount, amount } },
	};

	return events[random_below(seed, ARRAY_SIZE(events))];
}

static void send_random_event(struct story *story, uint64_t *seed)
{
	struct vma_info vmas[VMAS_EVENT_MAX];
	unsigned choice = random_below(seed, 24);
	struct event event;

	story->now_ns += random_below(seed, UINT64_C(1) << random_below(seed, 40));
	story->pid = TARGET + random_below(seed, PIDS);
	story->tid = story->pid + random_below(seed, 2);
	story->stack = random_below(seed, 4);
	if (choice >= 20) {
		event = random_usage_event(seed);
	} else if (choice < 2) {
		event = random_task_event(seed);
	} else if (choice < 7) {
		event = (struct event){ EVENT_VMAS, .vmas = random_vmas(seed, vmas) };
	} else if (choice < 12) {
		event = (struct event){ EVENT_PAGES, .pages = random_pages(seed) };
	} else if (choice < 15) {
		event = (struct event){ EVENT_MAP_CALL, .map_call = random_call(seed) };
	} else {
		event = (struct event){ EVENT_FAULT, .fault.address = random_address(seed) };
		event.fault.flags = random_below(seed, 8);
		event.fault.entry_shift = random_entry_shift(seed);
		event.fault.latency_ns = random_below(seed, 3);
	}
	story_send(story, event);
	event.pid = story->pid;
	if (event.type == EVENT_VMAS)
		assert_true(mirror_agrees(story->model, &event));
}

static void check_balance(const struct process *process)
{
	const struct space *space = process->space;
	uint64_t balance = process->account.start_rss_bytes;
	uint64_t resident = 0;

	for (enum growth_cause cause = 0; cause < GROWTH_CAUSES; cause++)
		balance += process->account.ledger[cause];
	if (process->exited || space->owner != process) {
		assert_int_equal(balance, 0);
		return;
	}
	SPACE_FOR_EACH_VMA(vma, space)
		resident += vma->flags & VMA_HUGETLB ? 0 : space_resident_in(space, &vma->range);
	assert_int_equal(resident, page_tree_resident(&space->pages));
	assert_int_equal(resident, space->usage.all.rss_bytes);
	assert_int_equal(balance, resident + space->unexplained_bytes);
}

static void render_everything(struct story *story)
{
	for (int final = 0; final < 2; final++) {
		struct view_context context = { .model = story->model,
						.filter = &story->filter,
						.time_ns = story->now_ns,
						.final = final,
						.tlb_entries = 64 };

		for (const struct view *const *view = views; *view; view++)
			if ((*view)->render)
				(*view)->render(&context, &story->report);
		health_view.render(&context, &story->report);
	}
	report_clear(&story->report);
	story->streamed = NULL;
}

static void senseless_events_are_safe(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 24; round++) {
		struct start_event start = story_usual_start;
		uint64_t seed = round << 32;

		start.page_size = round % 4 ? PAGE : PAGE << round % 5;

		struct story *story =
			story_begin(&(struct model_options){ .count_all = round % 2 }, &start);

		model_keep_history(story->model);
		STORY_STACK(story, "mmap (libc.so.6)", "main (app)");
		STORY_STACK(story, "app+0x10");
		story->stream = view_find("events");
		for (unsigned step = 1; step <= 1500; step++) {
			send_random_event(story, &seed);
			for (const struct process *process = model_processes(story->model)->targets;
			     process; process = process->next)
				check_balance(process);
			if (step % 250 == 0)
				render_everything(story);
			if (step % 100 == 0)
				model_begin_interval(story->model);
			if (step == 1100)
				model_reset_activity(story->model, story->now_ns);
		}
		story_end(story);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(senseless_events_are_safe) };

	return cmocka_run_group_tests_name("senseless", tests, NULL, NULL);
}
