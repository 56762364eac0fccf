/* The sharing and tree views, from made-up snapshots and from a saved one. */
#include "unit.h"

#include <math.h>
#include <stdio.h>

#include "log/reader.h"
#include "view/snapshot/snapshot_rig.h"

#define PAGE (4 * KIB)
#define BASE UINT64_C(0x7f0000000000)
#define PROCESSES 4
#define PAGES 12
#define SYMBOLS 20

#define SEND(rig, who, kind, member, ...)                                                          \
	snapshot_rig_accept(rig, &(struct event){ .type = EVENT_SNAPSHOT_##kind,                   \
						  .pid = (who),                                    \
						  .snapshot_##member = { __VA_ARGS__ } })

static void begin(struct snapshot_rig *rig, enum snapshot_scope scope)
{
	snapshot_rig_init(rig);
	snapshot_rig_accept(rig, &(struct event){ .type = EVENT_START,
						  .start = { "", "", "", .page_size = PAGE } });
	snapshot_rig_accept(rig,
			    &(struct event){ .type = EVENT_SNAPSHOT, .snapshot = { scope, true } });
}

static void end(struct snapshot_rig *rig)
{
	snapshot_rig_accept(rig, &(struct event){ .type = EVENT_SNAPSHOT_END });
	snapshot_rig_render(rig);
}

static void add_process(struct snapshot_rig *rig, uint32_t pid, const char *cgroup)
{
	SEND(rig, pid, PROCESS, process, 1, 8 * KIB, "worker", cgroup, "worker -x", "");
}

/* Loaded at its own offset from BASE, and all resident. */
static void add_mapping(struct snapshot_rig *rig, uint32_t pid, uint32_t file, uint64_t offset,
			uint64_t bytes, struct snapshot_run_event run)
{
	uint64_t start = BASE + offset;

	SEND(rig, pid, MAPPING, mapping, start, start + bytes, VMA_READ | VMA_WRITE, file, true,
	     offset, 0);
	SEND(rig, pid, RUN, run, start, start + bytes, run.flags, run.sharers, run.map_count);
}

static const struct snapshot_run_event own_pages = { .sharers = 1, .map_count = 1 };

struct random_image {
	uint32_t vma_flags[PROCESSES];
	struct snapshot_run_event pages[PROCESSES][PAGES]; /* absent if it has no sharers */
	uint64_t starts[SYMBOLS], ends[SYMBOLS];
	char names[SYMBOLS][8];
};

static void send_random_image(struct snapshot_rig *rig, struct random_image *image, uint64_t *seed)
{
	SEND(rig, 0, FILE, file, 1, 8, 9, false, "/bin/x", "");
	for (uint64_t i = 0, start = 0; i < SYMBOLS; i++) {
		image->starts[i] = start += random_below(seed, PAGE / 2);
		image->ends[i] = start + 1 + random_below(seed, 2 * PAGE);
		snprintf(image->names[i], sizeof(image->names[i]), "s%u", (unsigned)i);
		SEND(rig, 0, RANGE, range, 1, RANGE_SYMBOL, start, image->ends[i], image->names[i]);
	}
	for (uint32_t pid = 1; pid <= PROCESSES; pid++) {
		uint64_t start = BASE + pid * GIB;

		image->vma_flags[pid - 1] = random_below(seed, 2 * VMA_SHARED);
		add_process(rig, pid, "/");
		SEND(rig, pid, MAPPING, mapping, start, start + PAGES * PAGE,
		     image->vma_flags[pid - 1], 1, true, 0, 0);
		for (unsigned page = 0; page < PAGES; page++, start += PAGE) {
			struct snapshot_run_event *run = &image->pages[pid - 1][page];

			run->flags = random_below(seed, RUN_FLAGS + 1);
			run->sharers = random_below(seed, 4);
			run->map_count = run->sharers + random_below(seed, 2) * 4;
			if (run->sharers)
				SEND(rig, pid, RUN, run, start, start + PAGE, run->flags,
				     run->sharers, run->map_count);
		}
	}
}

static const char *const keys[] = {
	"vm_bytes",          "mapped_bytes",   "effective_mapped_bytes",
	"sole_mapped_bytes", "resident_bytes", "effective_resident_bytes",
	"writable_bytes",    "pss_bytes"
};

/* The definitions, word for word: @b of the page's bytes are in the range. */
static void add_page(double sums[], double b, const struct snapshot_run_event *page, uint32_t vma)
{
	uint32_t n = page->sharers;

	sums[0] += b;
	if (!n)
		return;
	sums[1] += b;
	sums[2] += b / n;
	sums[3] += n == 1 ? b : 0;
	if (page->flags & RUN_SWAPPED)
		return;
	sums[4] += b;
	sums[5] += b / n;
	if (vma & VMA_WRITE && (vma & VMA_SHARED || (!page->flags && page->map_count == 1)))
		sums[6] += b;
	sums[7] += b / page->map_count;
}

static void check_symbol(const struct table *table, const struct random_image *image,
			 unsigned symbol, uint32_t pid)
{
	size_t row = row_of_pid(table, "name", image->names[symbol], pid);
	double sums[ARRAY_SIZE(keys)] = { 0 };

	for (uint32_t each = pid ?: 1; each <= (pid ?: PROCESSES); each++) {
		for (uint64_t page = 0; page < PAGES; page++) {
			uint64_t start = MAX(image->starts[symbol], page * PAGE);
			uint64_t stop = MIN(image->ends[symbol], (page + 1) * PAGE);

			if (start < stop)
				add_page(sums, (double)(stop - start),
					 &image->pages[each - 1][page], image->vma_flags[each - 1]);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		assert_true(fabs(figure_at(table, row, keys[i]) - sums[i]) < 0.001);
}

static void symbols_agree_with_a_sum_over_pages(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 50; round++) {
		struct snapshot_rig rig;
		struct random_image image;
		uint64_t seed = round;

		begin(&rig, SNAPSHOT_CHOSEN);
		send_random_image(&rig, &image, &seed);
		end(&rig);
		for (unsigned symbol = 0; symbol < SYMBOLS; symbol++)
			for (uint32_t pid = 0; pid <= PROCESSES; pid++)
				check_symbol(snapshot_rig_table(&rig, "symbols"), &image, symbol,
					     pid);
		snapshot_rig_deinit(&rig);
	}
}

/* Two processes, 1 and 2, with a program; the second has a library too. */
static void send_pair(struct snapshot_rig *rig)
{
	SEND(rig, 0, FILE, file, 1, 8, 9, false, "/bin/x", "");
	SEND(rig, 0, RANGE, range, 1, RANGE_SECTION, 100, PAGE, ".text");
	SEND(rig, 0, RANGE, range, 1, RANGE_SECTION, PAGE, 2 * PAGE, ".data");
	SEND(rig, 0, RANGE, range, 1, RANGE_SYMBOL, 200, 300, "main");
	SEND(rig, 0, RANGE, range, 1, RANGE_SYMBOL, PAGE, 2 * PAGE, "table");
	SEND(rig, 0, FILE, file, 2, 8, 10, false, "/lib/y.so", "");
	for (uint32_t pid = 1; pid <= 2; pid++) {
		add_process(rig, pid, "/a/b");
		add_mapping(rig, pid, 1, 0, PAGE,
			    (struct snapshot_run_event){ 0, 0, RUN_FILE, 2, 4 });
		add_mapping(rig, pid, 1, PAGE, PAGE, own_pages);
	}
	add_mapping(rig, 2, 2, MIB, 4 * PAGE, own_pages);
}

static size_t rows_of(struct snapshot_rig *rig, const char *table)
{
	snapshot_rig_render(rig);
	return table_row_count(snapshot_rig_table(rig, table));
}

static void drilling_down_narrows_the_rows_and_keeps_the_shares(void **state)
{
	struct snapshot_rig rig;

	(void)state;
	begin(&rig, SNAPSHOT_CHOSEN);
	send_pair(&rig);
	end(&rig);
	assert_int_equal(rows_of(&rig, "sections"), 3 * 3);
	assert_true(has_note(snapshot_rig_table(&rig, "sections"), ".data of x (8K)."));

	rig.drill_down = (struct drill_down){ .brief = true, .section = ".te*" };
	assert_int_equal(rows_of(&rig, "symbols"), 1);
	assert_int_equal(row_of_pid(snapshot_rig_table(&rig, "symbols"), "name", "main", 0), 0);

	rig.drill_down = (struct drill_down){ .brief = true, .detail = DETAIL_LARGE };
	assert_int_equal(rows_of(&rig, "symbols"), 1);
	assert_int_equal(row_of_pid(snapshot_rig_table(&rig, "symbols"), "name", "table", 0), 0);

	rig.drill_down = (struct drill_down){ (uint32_t[]){ 1 }, 1, .brief = true };
	assert_int_equal(rows_of(&rig, "files"), 1);
	assert_true(figure_at(snapshot_rig_table(&rig, "files"), 0, "effective_resident_bytes") ==
		    1.5 * PAGE);

	rig.drill_down = (struct drill_down){ .brief = true, .no_cmdline = true };
	rig.filter.file = "y.*";
	assert_int_equal(rows_of(&rig, "processes"), 1);

	const struct table *processes = snapshot_rig_table(&rig, "processes");

	assert_true(figure_at(processes, 0, "pid") == 2);
	assert_true(figure_at(processes, 0, "resident_bytes") == 4 * PAGE);
	assert_int_equal(table_cell(processes, 0, "cmdline")->kind, CELL_NULL);
	snapshot_rig_deinit(&rig);
}

static void small_symbols_lose_their_rows_for_each_process_past_a_limit(void **state)
{
	const size_t small = 1000, processes = 51;
	struct snapshot_rig rig;

	(void)state;
	begin(&rig, SNAPSHOT_CHOSEN);
	SEND(&rig, 0, FILE, file, 1, 8, 9, false, "/bin/x", "");
	SEND(&rig, 0, RANGE, range, 1, RANGE_SYMBOL, 0, PAGE, "large");
	for (uint64_t i = 0; i < small; i++)
		SEND(&rig, 0, RANGE, range, 1, RANGE_SYMBOL, i, i + 1, "small");
	for (uint32_t pid = 1; pid <= processes; pid++) {
		add_process(&rig, pid, "/");
		add_mapping(&rig, pid, 1, 0, PAGE, own_pages);
	}
	assert_int_equal(rows_of(&rig, "symbols"), small + 1 + processes);
	assert_true(has_note(snapshot_rig_table(&rig, "symbols"), "--detail all"));
	assert_true(has_note(snapshot_rig_table(&rig, "processes"), "cut off"));
	rig.drill_down.detail = DETAIL_ALL;
	assert_int_equal(rows_of(&rig, "symbols"), (small + 1) * (processes + 1));
	snapshot_rig_deinit(&rig);
}

static void send_machine(struct snapshot_rig *rig, uint64_t total)
{
	const uint64_t mib[MEMORY_COUNTERS] = {
		[MEMORY_TOTAL] = total,     [MEMORY_FREE] = 100,  [MEMORY_CACHED] = 50,
		[MEMORY_BUFFERS] = 2,       [MEMORY_MAPPED] = 12, [MEMORY_SHMEM] = 20,
		[MEMORY_KERNEL_STACKS] = 1, [MEMORY_VMALLOC] = 4,
	};

	for (enum memory_counter counter = 0; counter < MEMORY_COUNTERS; counter++)
		SEND(rig, 0, COUNTER, counter, counter, mib[counter] * MIB);
	SEND(rig, 0, FILE, file, 1, 0, 0, false, "[anon]", "");
	SEND(rig, 0, FILE, file, 2, 1, 7, true, "/memfd:mapped", "");
	SEND(rig, 0, FILE, file, 3, 1, 8, true, "/memfd:held", "");
	add_process(rig, 1, "/a/b");
	add_mapping(rig, 1, 1, 0, 10 * MIB, own_pages);
	add_mapping(rig, 1, 1, GIB, 20 * MIB, own_pages);
	add_mapping(rig, 1, 2, 2 * GIB, 8 * MIB,
		    (struct snapshot_run_event){ 0, 0, RUN_FILE, 1, 2 });
	SEND(rig, 1, HELD, held, 3, 6 * MIB);
	add_process(rig, 2, "/a");
	SEND(rig, 2, HELD, held, 2, 8 * MIB);
	SEND(rig, 2, HELD, held, 3, 6 * MIB);
	add_process(rig, 3, "/empty");
	end(rig);
}

static void the_tree_counts_each_byte_once(void **state)
{
	static const struct {
		const char *id;
		uint64_t mib;
	} expected[] = {
		{ "physmem", 200 },       { "free", 100 },       { "kernel", 4 },
		{ "processes", 40 },      { "cgroup/a", 40 },    { "cgroup/a/b", 37 },
		{ "cgroup/empty", 0 },    { "p/1/[anon]", 30 },  { "p/1//memfd:mapped", 4 },
		{ "p/1//memfd:held", 3 }, { "p/2", 3 },          { "cache", 34 },
		{ "cache/shmem", 10 },    { "cache/files", 24 }, { "unknown", 22 }
	};
	struct snapshot_rig rig;

	(void)state;
	begin(&rig, SNAPSHOT_ALL);
	send_machine(&rig, 200);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_int_equal(node_bytes(&rig, expected[i].id), expected[i].mib * MIB);

	const struct table *tree = snapshot_rig_table(&rig, "tree");
	size_t merged = row_of_pid(tree, "name", "[anon][2]", 1);

	assert_true(figure_at(tree, merged, "parent_fraction") == 30.0 / 37);
	assert_true(figure_at(tree, merged, "total_fraction") == 30.0 / 200);
	snapshot_rig_deinit(&rig);

	begin(&rig, SNAPSHOT_ALL);
	send_machine(&rig, 150);
	assert_int_equal(node_bytes(&rig, "unknown"), 0);
	assert_int_equal(node_bytes(&rig, "physmem"), 178 * MIB);
	snapshot_rig_deinit(&rig);
}

static void text_folds_the_smallest_nodes_into_a_row(void **state)
{
	struct snapshot_rig rig;

	(void)state;
	begin(&rig, SNAPSHOT_ALL);
	rig.drill_down = (struct drill_down){ .brief = true, .top = 4 };
	send_machine(&rig, 200);

	const struct table *tree = snapshot_rig_table(&rig, "tree");
	size_t last_shown = row_of_pid(tree, "name", "[anon][2]", 1);
	const struct cell *label = &table_row(tree, last_shown + 1)[tree->schema->column_count - 1];

	assert_string_equal(label->text, "          … 2 more (--top)");
	assert_true(figure_at(tree, last_shown + 1, "bytes") == 7 * MIB);
	assert_int_equal(node_bytes(&rig, "p/2"), 0);
	assert_int_equal(node_bytes(&rig, "kernel/stacks"), MIB);
	snapshot_rig_deinit(&rig);
}

static uint64_t wild(uint64_t *seed)
{
	static const uint64_t values[] = { 0,    PAGE,        2 * PAGE,           8 * PAGE,
					   BASE, BASE + PAGE, SNAPSHOT_MAX_BYTES, ADDRESS_LIMIT,
					   77,   UINT64_MAX };

	return values[random_below(seed, ARRAY_SIZE(values))];
}

static struct event senseless_event(uint64_t *seed)
{
	static const char *const texts[] = { "", "", "", "p/1", "/", "//a//\x80", "p/", "[anon]" };
	struct event event = { .type = EVENT_SNAPSHOT_COUNTER + random_below(seed, 8),
			       .pid = random_below(seed, 3) };
	uint32_t a = random_below(seed, 4), b = random_below(seed, 4), c = random_below(seed, 8);
	uint64_t x = wild(seed), y = wild(seed), z = wild(seed);
	const char *s = texts[c], *t = texts[random_below(seed, ARRAY_SIZE(texts))];

	if (event.type == EVENT_SNAPSHOT_COUNTER)
		event.snapshot_counter = (struct snapshot_counter_event){ 2 * c + a, x };
	else if (event.type == EVENT_SNAPSHOT_FILE)
		event.snapshot_file = (struct snapshot_file_event){ a, b, x, c & 1, s, t };
	else if (event.type == EVENT_SNAPSHOT_RANGE)
		event.snapshot_range = (struct snapshot_range_event){ a, b, x, y, s };
	else if (event.type == EVENT_SNAPSHOT_PROCESS)
		event.snapshot_process =
			(struct snapshot_process_event){ a, x, s, t, s, b ? "" : t };
	else if (event.type == EVENT_SNAPSHOT_MAPPING)
		event.snapshot_mapping =
			(struct snapshot_mapping_event){ x, y, 37 * c, a, b, z, c };
	else if (event.type == EVENT_SNAPSHOT_RUN)
		event.snapshot_run = (struct snapshot_run_event){ x, y, a, b, z };
	else if (event.type == EVENT_SNAPSHOT_HELD)
		event.snapshot_held = (struct snapshot_held_event){ a, x };
	else
		event.snapshot_node = (struct snapshot_node_event){ c, a, b + c % 4, x, s, t };
	return event;
}

static void senseless_events_are_refused_or_counted(void **state)
{
	size_t refused = 0, damaged = 0, symbols = 0;

	(void)state;
	for (uint64_t round = 0; round < 600; round++) {
		struct snapshot_rig rig;
		uint64_t seed = round;

		begin(&rig, round % (SNAPSHOT_IMPORTED + 1));
		rig.drill_down = (struct drill_down){ .brief = round % 5 == 0, .top = 1 };
		for (int i = 0; i < 400; i++) {
			struct event event = senseless_event(&seed);

			if (rules_check(&rig.rules, &event))
				refused++;
			else
				model_apply(rig.model, &event);
		}
		end(&rig);
		damaged += has_note(snapshot_rig_table(&rig, "tree"), "contradict");
		symbols += table_row_count(snapshot_rig_table(&rig, "symbols"));
		snapshot_rig_deinit(&rig);
	}
	assert_true(refused && damaged && symbols);
}

/* Ten of tests/workloads/sharer.c, saved by version 0.1.0. Never write it again. */
static void a_saved_snapshot_still_opens(void **state)
{
	struct snapshot_rig rig;
	struct remarks remarks = { 0 };
	struct input input;
	struct error error;

	(void)state;
	snapshot_rig_init(&rig);
	assert_int_equal(input_open(&input, "tests/golden/snapshot-v1.vmb", false, &error), 0);
	assert_int_equal(log_read(&input, &(struct event_sink){ snapshot_rig_accept, &rig },
				  &remarks, &error),
			 0);
	input_close(&input);
	assert_int_equal(remarks.count, 0);
	assert_int_equal(rows_of(&rig, "processes"), 10 + 1);

	const struct table *symbols = snapshot_rig_table(&rig, "symbols");
	size_t read = row_of_pid(symbols, "name", "read_array", 0);
	size_t half = row_of_pid(symbols, "name", "half_array", 0);

	assert_true(figure_at(symbols, read, "resident_bytes") == 4096000);
	assert_true(figure_at(symbols, read, "effective_resident_bytes") == 409600);
	assert_true(figure_at(symbols, half, "writable_bytes") == 2048000);
	assert_int_equal(node_bytes(&rig, "physmem"), 24681184 * KIB);
	snapshot_rig_deinit(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_agree_with_a_sum_over_pages),
		cmocka_unit_test(drilling_down_narrows_the_rows_and_keeps_the_shares),
		cmocka_unit_test(small_symbols_lose_their_rows_for_each_process_past_a_limit),
		cmocka_unit_test(the_tree_counts_each_byte_once),
		cmocka_unit_test(text_folds_the_smallest_nodes_into_a_row),
		cmocka_unit_test(senseless_events_are_refused_or_counted),
		cmocka_unit_test(a_saved_snapshot_still_opens),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
