/* The statistics of an address space against answers worked out by hand. */
#include "model/toy_kernel.h"

#define LONG_VMA (GIB + 3 * MIB + 8 * KIB)

static void add_vma(struct story *story, uint64_t start, uint64_t length, uint32_t flags,
		    const char *name)
{
	story_vma(story, CAUSE_INITIAL,
		  (struct vma_info){ start, start + length, .flags = flags, .name = name });
}

static void categories_follow_the_first_match(void **state)
{
	static const struct {
		const char *name, *category;
		uint32_t flags;
		bool counted;
	} cases[] = {
		{ "/opt/x/libz.so", "lib", VMA_FILE | VMA_READ | VMA_EXEC, false },
		{ "/lib/libz.so.1.2.13", "lib", VMA_FILE | VMA_READ, false },
		{ "/lib/libz.so.1", "lib", VMA_FILE, false },
		{ "/lib/libz.so.1 (deleted)", "lib", VMA_FILE | VMA_READ | VMA_DELETED, false },
		{ "/lib/libz.so.1", "file", VMA_FILE | ANON_RW, true },
		{ "/etc/ld.so.cache", "file", VMA_FILE | VMA_READ, true },
		{ "/data/a.so/table", "file", VMA_FILE | VMA_READ, true },
		{ "/data/x.socket", "file", VMA_FILE | VMA_READ, true },
		{ "/data/table", "guard", VMA_FILE, false },
		{ "", "guard", 0, false },
		{ "/usr/share/locale/de.mo", "file", VMA_FILE | VMA_READ, false },
		{ "/usr/share/db", "file", VMA_FILE | ANON_RW, true },
		{ "/usr/shared", "file", VMA_FILE | VMA_READ, true },
		{ "[heap]", "anon", ANON_RW, true },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct vma_info vma = { .flags = cases[i].flags, .name = cases[i].name };

		assert_string_equal(category_name(vma_category(&vma)), cases[i].category);
		assert_int_equal(vma_counts_by_default(&vma), cases[i].counted);
	}
}

static void a_20k_vma_wastes_12k_at_16k_pages(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	add_vma(story, GIB, 20 * KIB, ANON_RW, "");

	const struct table *sizes = story_table(story, "pages", "page_sizes");

	assert_int_equal(table_row_count(sizes), 11);
	assert_int_equal(number_at(sizes, 2, "page_size"), 16 * KIB);
	assert_int_equal(number_at(sizes, 2, "pages"), 2);
	assert_int_equal(number_at(sizes, 2, "waste_bytes"), 12 * KIB);
	assert_float_equal(real_at(sizes, 2, "overhead"), 0.6, 1e-6);
	assert_int_equal(number_at(sizes, 10, "waste_bytes"), 4 * MIB - 20 * KIB);
}

static void check_translation(uint64_t start, const int64_t aligned[3])
{
	static const int64_t by_length[] = { 262914, 771, 260 };
	static const char *const sizes[] = { "4K", "4K,2M", "4K,2M,1G" };
	struct story *story = story_begin(NULL, NULL);

	add_vma(story, start, LONG_VMA, ANON_RW, "");

	const struct table *table = story_table(story, "pages", "translation");

	assert_int_equal(number_at(table, row_with(table, "sizes", "segments"), "aligned"), 1);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		assert_string_equal(text_at(table, i + 1, "sizes"), sizes[i]);
		assert_int_equal(number_at(table, i + 1, "by_length"), by_length[i]);
		assert_int_equal(number_at(table, i + 1, "aligned"), aligned[i]);
	}
	table = story_table(story, "summary", "summary");
	assert_int_equal(number_at(table, 0, "translation_entries"), aligned[1]);
	assert_int_equal(number_at(table, 0, "waste_bytes"), MIB - 8 * KIB);
	story_end(story);
}

static void translation_entries_depend_on_alignment(void **state)
{
	(void)state;
	check_translation(4 * GIB, (int64_t[]){ 262914, 771, 260 });
	check_translation(4 * GIB + PAGE, (int64_t[]){ 262914, 1282, 1282 });
}

static void equal_vmas_count_once_and_libraries_only_on_request(void **state)
{
	(void)state;
	for (int count_all = 0; count_all < 2; count_all++) {
		struct story *story =
			story_begin(&(struct model_options){ .count_all = count_all }, NULL);

		for (uint32_t pid = TARGET; pid < TARGET + 3; pid++) {
			if (pid != TARGET)
				story_spawn(story, pid, false, false);
			add_vma(story, GIB, 8 * PAGE, ANON_RW, "");
			add_vma(story, 2 * GIB, (pid - TARGET + 1) * PAGE, ANON_RW, "");
			add_vma(story, 3 * GIB, PAGE, VMA_FILE | VMA_READ, "/lib/libc.so.6");
		}
		assert_int_equal(number_at(story_table(story, "pages", "page_sizes"), 0, "pages"),
				 14 + count_all);
		assert_int_equal(
			number_at(story_table(story, "pages", "translation"), 0, "aligned"),
			4 + count_all);
		assert_int_equal(column_sum(story_table(story, "summary", "summary"), "vmas"), 9);
		assert_int_equal(
			column_sum(story_table(story, "layout", "categories"), "distinct_vmas"), 5);
		story_end(story);
	}
}

static void resident_pages_give_waste_savings_and_reach(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, PAGES(8 * MIB) + 1, RW, 0);
	toy_collapse(toy, 0);
	toy_touch(toy, 512, 3);
	toy_touch(toy, 1024 + 15, 2);
	toy_touch(toy, 2048, 1);
	toy->story->tlb_entries = 3;

	const struct table *table = story_table(toy->story, "pages", "page_regions");

	assert_int_equal(number_at(table, 0, "base_entries"), 6);
	assert_int_equal(number_at(table, 0, "huge_entries"), 1);
	assert_int_equal(number_at(table, 0, "waste_64k_bytes"), 4 * 64 * KIB - 6 * PAGE);
	assert_int_equal(number_at(table, 0, "waste_2m_bytes"), 6 * MIB - 6 * PAGE);
	/* The last page lies where no huge page fits. */
	assert_int_equal(number_at(table, 0, "entries_saved_by_huge"), 3);
	assert_int_equal(number_at(table, 0, "huge_cost_bytes"), 4 * MIB - 5 * PAGE);
	table = story_table(toy->story, "pages", "tlb_reach");
	assert_int_equal(number_at(table, row_with(table, "pages", "now"), "reach_bytes"),
			 2 * MIB + 2 * PAGE);
	assert_float_equal(real_at(table, row_with(table, "pages", "2M"), "coverage"), 0.75, 1e-6);
}

static void the_zero_page_and_hugetlb_are_not_resident(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	add_vma(story, GIB, MIB, ANON_RW, "");
	add_vma(story, 2 * GIB, 2 * GIB, ANON_RW | VMA_FILE | VMA_HUGETLB, "/anon_hugepage");
	story_fault(story, GIB, 0, 0);
	story_fault(story, 3 * GIB + 5 * MIB, FAULT_WRITTEN, 30);

	const struct table *table = story_table(story, "summary", "summary");

	assert_int_equal(number_at(table, 0, "minor_faults"), 2);
	assert_int_equal(number_at(table, 0, "rss_bytes"), 0);
	assert_int_equal(number_at(table, 0, "hugetlb_bytes"), GIB);
	assert_int_equal(number_at(table, 0, "entries_in_use"), 1);
}

static void the_page_size_is_that_of_the_traced_machine(void **state)
{
	struct start_event start = story_usual_start;

	(void)state;
	start.page_size = 64 * KIB;

	struct story *story = story_begin(NULL, &start);

	add_vma(story, GIB, GIB, ANON_RW, "");
	story_fault(story, GIB, FAULT_WRITTEN, 16);
	story_fault(story, GIB + 512 * MIB, FAULT_WRITTEN, 29);

	const struct table *table = story_table(story, "summary", "summary");

	assert_int_equal(number_at(table, 0, "rss_bytes"), 512 * MIB + 64 * KIB);
	assert_int_equal(number_at(table, 0, "entries_in_use"), 2);
	story_end(story);
}

static void the_layout_has_size_classes_and_holes(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	add_vma(story, GIB, 8 * KIB, ANON_RW, "");
	add_vma(story, GIB + 8 * KIB, 12 * KIB, VMA_READ, "");
	add_vma(story, GIB + 24 * KIB, 60 * KIB, ANON_RW, "");
	add_vma(story, 2 * GIB + 84 * KIB, PAGE, 0, "");

	const struct table *table = story_table(story, "layout", "vma_sizes");

	assert_int_equal(table_row_count(table), 2);
	assert_int_equal(number_at(table, 0, "from_bytes"), 8 * KIB);
	assert_int_equal(number_at(table, 0, "count"), 2);
	assert_float_equal(real_at(table, 1, "share"), 0.75, 1e-6);
	assert_int_equal(column_sum(story_table(story, "layout", "hole_sizes"), "bytes"),
			 GIB + PAGE);
	table = story_table(story, "limits", "map_count");
	assert_int_equal(number_at(table, 0, "holes"), 2);
	assert_int_equal(number_at(table, 0, "largest_hole_bytes"), GIB);
}

static void a_maps_file_has_no_resident_figures(void **state)
{
	struct start_event start = story_usual_start;

	(void)state;
	start.sources = SOURCE_MAPPINGS;
	start.residency_unknown = true;

	struct story *story = story_begin(NULL, &start);

	add_vma(story, GIB, MIB, ANON_RW, "");
	assert_true(is_null_at(story_table(story, "summary", "summary"), 0, "rss_bytes"));
	assert_true(is_null_at(story_table(story, "summary", "summary"), 0, "block_read_bytes"));
	assert_true(is_null_at(story_table(story, "maps", "vmas"), 0, "resident_bytes"));
	assert_true(is_null_at(story_table(story, "maps", "vmas"), 0, "faults"));
	assert_true(
		is_null_at(story_table(story, "pages", "page_sizes"), 0, "resident_waste_bytes"));
	assert_true(is_null_at(story_table(story, "layout", "categories"), 3, "rss_bytes"));
	assert_int_equal(number_at(story_table(story, "pages", "page_sizes"), 0, "pages"), 256);
	story_end(story);
}

static void smaps_gives_sizes_but_no_positions(void **state)
{
	struct start_event start = story_usual_start;

	(void)state;
	start.sources = SOURCE_MAPPINGS;
	start.residency_unknown = true;

	struct story *story = story_begin(NULL, &start);

	add_vma(story, GIB, 8 * MIB, ANON_RW, "");
	STORY_SEND(story, EVENT_RESIDENT_SIZE,
		   .resident_size = { GIB, GIB + 8 * MIB, 5 * MIB, 4 * MIB, PAGE, 0 });
	add_vma(story, 2 * GIB, MIB, ANON_RW, "");

	const struct table *table = story_table(story, "maps", "vmas");

	assert_int_equal(number_at(table, 0, "resident_bytes"), 5 * MIB);
	assert_int_equal(number_at(table, 0, "swapped_bytes"), PAGE);
	assert_true(is_null_at(table, 1, "resident_bytes"));
	table = story_table(story, "layout", "categories");
	assert_int_equal(number_at(table, CATEGORY_ANON, "rss_bytes"), 5 * MIB);
	assert_true(has_note(table, "leave out 1 mapping with no Rss"));
	assert_int_equal(number_at(story_table(story, "summary", "summary"), 0, "rss_bytes"),
			 5 * MIB);
	table = story_table(story, "pages", "entries_in_use");
	assert_int_equal(number_at(table, 0, "entries"), 256);
	assert_int_equal(number_at(table, 1, "entries"), 2);
	assert_true(is_null_at(story_table(story, "pages", "page_sizes"), 4, "resident_overhead"));
	story_end(story);
}

static void a_32_bit_process_has_its_room_measured_in_4g(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	add_vma(story, 3 * GIB, MIB, ANON_RW, "[heap]");
	add_vma(story, 4 * GIB - 2 * MIB, MIB, ANON_RW, "[stack]");

	const struct table *table = story_table(story, "limits", "map_count");

	assert_int_equal(number_at(table, 0, "largest_hole_bytes"), GIB - 3 * MIB);
	assert_int_equal(number_at(table, 0, "free_32_bit_bytes"), 4 * GIB - 2 * MIB);
	assert_true(has_note(table, "at most 3G in one piece"));
	add_vma(story, 5 * GIB, MIB, ANON_RW, "");
	assert_true(is_null_at(story_table(story, "limits", "map_count"), 0, "free_32_bit_bytes"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(categories_follow_the_first_match),
		TOY_TEST(a_20k_vma_wastes_12k_at_16k_pages),
		cmocka_unit_test(translation_entries_depend_on_alignment),
		cmocka_unit_test(equal_vmas_count_once_and_libraries_only_on_request),
		TOY_TEST(resident_pages_give_waste_savings_and_reach),
		TOY_TEST(the_zero_page_and_hugetlb_are_not_resident),
		cmocka_unit_test(the_page_size_is_that_of_the_traced_machine),
		TOY_TEST(the_layout_has_size_classes_and_holes),
		cmocka_unit_test(a_maps_file_has_no_resident_figures),
		cmocka_unit_test(smaps_gives_sizes_but_no_positions),
		TOY_TEST(a_32_bit_process_has_its_room_measured_in_4g),
	};

	return cmocka_run_group_tests_name("pages", tests, NULL, NULL);
}
