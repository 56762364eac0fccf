/* Random histories of an address space, checked against the toy kernel after every step. */
#include "model/memory/map/residency.h"
#include "model/mirror.h"
#include "model/toy_kernel.h"

#define WINDOWS 34 /* across a boundary of the page tree's nodes */
#define TOY_PAGES ((size_t)WINDOWS * WINDOW_PAGES)
#define USED_FROM ((size_t)28 * WINDOW_PAGES)

struct span {
	size_t first, count;
};

static struct span random_span(uint64_t *seed)
{
	static const size_t longest[] = { 4, 100, 1500 };
	size_t unit = random_below(seed, 4) ? 1 : WINDOW_PAGES;
	size_t first = align_down(USED_FROM + random_below(seed, TOY_PAGES - USED_FROM), unit);
	size_t count = align_up(1 + random_below(seed, longest[random_below(seed, 3)]), unit);

	return (struct span){ first, MIN(count, TOY_PAGES - first) };
}

static void random_mremap(struct toy *toy, uint64_t *seed, struct span old)
{
	struct span new = random_span(seed);

	if (!toy->pages[old.first].mapped)
		return;
	old.count = MIN(old.count, (toy_vma(toy, old.first).end - toy_address(old.first)) / PAGE);
	if (new.first < old.first + old.count && old.first < new.first + new.count) {
		new = (struct span){ old.first, MIN(new.count, TOY_PAGES - old.first) };
		for (size_t i = old.count; i < new.count; i++)
			new.count = toy->pages[old.first + i].mapped ? i : new.count;
	}
	toy_mremap(toy, old.first, old.count, new.first, new.count);
}

static void random_step(struct toy *toy, uint64_t *seed)
{
	static const uint32_t advice[] = { MADV_DONTNEED, MADV_FREE, MADV_POPULATE_WRITE,
					   MADV_DONTFORK, MADV_DOFORK };
	struct span span = random_span(seed);
	unsigned choice = random_below(seed, 12);
	uint32_t protection =
		random_below(seed, 2) ? PROT_READ | PROT_WRITE : random_below(seed, 8);

	toy->story->now_ns += random_below(seed, NS_PER_SECOND);
	toy->story->stack = random_below(seed, toy->story->stacks + 1);
	if (choice < 2) /* never PROT_NONE, for which an mprotect would become the creator */
		toy_mmap(toy, span.first, span.count, protection | PROT_READ,
			 random_below(seed, 2) * random_below(seed, TOY_FILES + 1));
	else if (choice == 2)
		toy_munmap(toy, span.first, span.count);
	else if (choice == 3)
		toy_mprotect(toy, span.first, span.count, protection);
	else if (choice < 6)
		toy_madvise(toy, span.first, span.count,
			    advice[random_below(seed, ARRAY_SIZE(advice))]);
	else if (choice == 6)
		random_mremap(toy, seed, span);
	else if (choice == 7)
		toy_reclaim(toy, span.first, span.count);
	else if (choice < 10)
		toy_collapse(toy, span.first / WINDOW_PAGES);
	else
		toy_touch(toy, span.first, span.count);
}

/* Lays entries over the VMA one by one. */
static uint64_t naive_entries(const struct vma_info *vma)
{
	uint64_t entries = 0;

	for (uint64_t at = vma->start; at < vma->end; entries++)
		at += at % (2 * MIB) == 0 && at + 2 * MIB <= vma->end ? 2 * MIB : PAGE;
	return entries;
}

static void check_vmas(const struct toy *toy, const struct space *space)
{
	struct usage usage = { 0 };
	uint64_t entries = 0;
	uint64_t pages_of_16k = 0;
	struct vma_info known = { 0 };

	for (size_t page = USED_FROM; page < TOY_PAGES; page++) {
		if (!toy->pages[page].mapped || toy_address(page) < known.end)
			continue;

		struct vma_info vma = toy_vma(toy, page);
		struct sizes *both[] = { &usage.all, &usage.by_category[vma_category(&vma)] };

		assert_true(mirror_next_vma(toy->story->model, toy->pid, known.end, &known));
		assert_memory_equal(&known, &vma, offsetof(struct vma_info, name));
		assert_string_equal(known.name, vma.name);
		for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
			both[i]->vmas++;
			both[i]->vm_bytes += vma.end - vma.start;
			for (size_t at = page; toy_address(at) < vma.end; at++)
				both[i]->rss_bytes +=
					toy->pages[at].presence == PAGE_RESIDENT ? PAGE : 0;
		}
		entries += naive_entries(&vma);
		if (vma_counts_by_default(&vma)) {
			usage.counted_vmas++;
			usage.counted_vm_bytes += vma.end - vma.start;
			pages_of_16k += align_up(vma.end - vma.start, 16 * KIB) / (16 * KIB);
		}
	}
	assert_false(mirror_next_vma(toy->story->model, toy->pid, known.end, &known));
	assert_memory_equal(&space->usage, &usage, sizeof(usage));
	assert_int_equal(space->counted_stats.aligned[ENTRIES_4K_2M] +
				 space->uncounted_stats.aligned[ENTRIES_4K_2M],
			 entries);
	assert_int_equal(space->counted_stats.pages[2], pages_of_16k);
}

static void check_pages(const struct toy *toy, const struct space *space)
{
	struct residency residency =
		residency_of(&space->pages, &(struct range){ .end = ADDRESS_LIMIT });
	uint64_t entries = 0;
	uint64_t blocks_of_64k = 0;
	size_t last_block = 0;

	for (size_t window = USED_FROM / WINDOW_PAGES; window < WINDOWS; window++) {
		struct event event = { EVENT_PAGES, .pid = toy->pid,
				       .pages = toy_window(toy, window, CAUSE_AUDIT) };

		assert_true(mirror_agrees(toy->story->model, &event));
	}
	for (size_t page = USED_FROM; page < TOY_PAGES; page++) {
		const struct toy_page *own = &toy->pages[page];

		if (own->presence != PAGE_RESIDENT)
			continue;
		entries += !own->huge || page % WINDOW_PAGES == 0;
		blocks_of_64k += page / 16 != last_block;
		last_block = page / 16;
	}
	assert_int_equal(page_tree_entries(&space->pages), entries);
	assert_int_equal(residency_entries(&residency), entries);
	assert_int_equal(residency.blocks[4], blocks_of_64k);
}

static void check_creators(const struct toy *toy, const struct space *space)
{
	for (size_t page = USED_FROM; page < TOY_PAGES; page++) {
		const struct creation *creation = creators_at(&space->creators, toy_address(page));

		assert_int_equal(creation ? (int)creation->stack : -1,
				 toy->pages[page].mapped ? (int)toy->pages[page].creator : -1);
	}
}

static void check(const struct toy *toy)
{
	const struct process *process =
		process_table_find(model_processes(toy->story->model), toy->pid);
	uint64_t explained = process->account.start_rss_bytes;

	check_vmas(toy, process->space);
	check_pages(toy, process->space);
	check_creators(toy, process->space);
	for (enum growth_cause cause = 0; cause < GROWTH_CAUSES; cause++)
		explained += process->account.ledger[cause];
	assert_int_equal(explained, process->space->usage.all.rss_bytes);
}

static void the_model_follows_random_histories(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 6; round++) {
		struct story *story = story_begin(NULL, NULL);
		struct toy *toys[2] = { toy_create(story, TOY_PAGES) };
		uint64_t seed = round << 32;

		STORY_STACK(story, "one (app)");
		STORY_STACK(story, "two (app)");
		for (unsigned step = 0; step < 600; step++) {
			if (step == 300)
				toys[1] = toy_fork(toys[0], TARGET + 1);
			if (step == 450)
				model_reset_activity(story->model, story->now_ns);

			struct toy *toy = toys[step >= 300 && step % 2];

			random_step(toy, &seed);
			check(toy);
		}
		free(toys[0]);
		free(toys[1]);
		story_end(story);
	}
}

static void the_mirror_notices_each_kind_of_difference(void **state)
{
	struct story *story = story_begin(NULL, NULL);
	struct toy *toy = toy_create(story, WINDOW_PAGES);
	struct vma_info vma;
	struct event vmas = { EVENT_VMAS, .pid = TARGET,
			      .vmas = { CAUSE_AUDIT, 0, ADDRESS_LIMIT, 1, &vma } };
	struct event pages = { EVENT_PAGES, .pid = TARGET };

	(void)state;
	toy_mmap(toy, 0, WINDOW_PAGES, PROT_READ, 1);
	toy_touch(toy, 0, WINDOW_PAGES);
	vma = toy_vma(toy, 0);
	assert_true(mirror_agrees(story->model, &vmas));
	vma.name = "/data/renamed";
	assert_false(mirror_agrees(story->model, &vmas));
	vmas.vmas.count = 0;
	assert_false(mirror_agrees(story->model, &vmas));

	pages.pages = toy_window(toy, 0, CAUSE_AUDIT);
	assert_true(mirror_agrees(story->model, &pages));
	pages.pages.resident[3] ^= 1;
	assert_false(mirror_agrees(story->model, &pages));
	pages.pages.cause = CAUSE_FAULT;
	assert_true(mirror_agrees(story->model, &pages));
	pages.pages.cause = CAUSE_AUDIT;
	pages.pages.state = PAGES_HUGE;
	assert_false(mirror_agrees(story->model, &pages));
	pages.pages.state = PAGES_ABSENT;
	assert_false(mirror_agrees(story->model, &pages));
	free(toy);
	story_end(story);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_model_follows_random_histories),
		cmocka_unit_test(the_mirror_notices_each_kind_of_difference),
	};

	return cmocka_run_group_tests_name("mirror", tests, NULL, NULL);
}
