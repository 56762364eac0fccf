/* The screens of top under the sanitizers, drawn to a terminal that nobody looks at. */
#include "unit.h"

#include "base/cleanup.h"
#include "log/sample_events.h"
#include "model/story.h"
#include "top/draw.h"
#include "top/terminal.h"

#define BASE (64 * MIB)

struct desk {
	struct browser browser;
	struct still still;
};

static void look_at(struct desk *desk, const struct model *model)
{
	static const struct filter everything;

	still_take(&desk->still, &(struct view_context){ .model = model, .filter = &everything });
	browser_refresh(&desk->browser, &desk->still);
}

static void type(struct desk *desk, const char *keys)
{
	for (; *keys; keys++)
		browser_press(&desk->browser, &desk->still, *keys);
}

static void clear_desk(struct desk *desk)
{
	browser_clear(&desk->browser);
	still_clear(&desk->still);
}

static uint64_t selected(struct desk *desk, const char *key)
{
	assert_true(desk->browser.listing.rows.count);
	return row_number(
		listing_row(&desk->browser.listing, browser_page(&desk->browser)->selected), key);
}

static void touch(struct story *story, uint64_t start, uint64_t pages)
{
	for (uint64_t page = 0; page < pages; page++)
		story_fault(story, start + page * PAGE, FAULT_WRITTEN, 12);
}

/* Maps a megabyte, which merges with what lies from @merged_from up to it. */
static void map(struct story *story, uint64_t merged_from, uint64_t start, uint64_t pages)
{
	STORY_SEND(
		story, EVENT_MAP_CALL,
		.map_call = {
			.call = MAP_CALL_MMAP, .address = start, .length = MIB, .protection = 3 });
	story_vma(story, CAUSE_CALL,
		  (struct vma_info){ merged_from, start + MIB, .flags = ANON_RW, .name = "" });
	touch(story, start, pages);
}

/* Process 101 has 9 pages: 5 and 3 from two stacks in one mapping, and 1 in another. */
static struct story *two_processes(void)
{
	struct story *story = story_begin(NULL, NULL);

	map(story, BASE, BASE, 2);
	story_spawn(story, 101, false, false);
	STORY_STACK(story, "grow (app)", "main (app)");
	map(story, BASE, BASE, 5);
	map(story, 2 * BASE, 2 * BASE, 1);
	STORY_STACK(story, "cache (app)", "main (app)");
	map(story, BASE, BASE + MIB, 3);
	return story;
}

static void assert_way_down(struct desk *desk)
{
	type(desk, "1g");
	assert_int_equal(selected(desk, "rss_bytes"), 9 * PAGE);
	type(desk, "\r");
	assert_int_equal(desk->browser.listing.rows.count, 2);
	assert_int_equal(selected(desk, "resident"), 8 * PAGE);
	type(desk, "\r");
	assert_int_equal(selected(desk, "resident"), 5 * PAGE);
	type(desk, "j");
	assert_int_equal(selected(desk, "resident"), 3 * PAGE);
	type(desk, "\r");
	assert_string_equal(row_text(listing_row(&desk->browser.listing, 0), "name"),
			    "cache (app)");
	type(desk, "3");
	assert_int_equal(selected(desk, "resident"), 6 * PAGE);
}

static void enter_leads_from_a_process_to_its_frames(void **state)
{
	struct story *story = two_processes();
	struct desk desk = { 0 };

	(void)state;
	look_at(&desk, story->model);
	assert_way_down(&desk);
	clear_desk(&desk);
	story_end(story);
}

static void a_pause_holds_every_screen(void **state)
{
	struct story *story = two_processes();
	struct desk desk = { 0 };

	(void)state;
	look_at(&desk, story->model);
	still_freeze(&desk.still);
	touch(story, BASE, 100);
	assert_way_down(&desk);
	look_at(&desk, story->model);
	assert_int_equal(selected(&desk, "resident"), 101 * PAGE);
	clear_desk(&desk);
	story_end(story);
}

static void the_cursor_stays_on_its_row_as_rows_move(void **state)
{
	struct story *story = two_processes();
	struct desk desk = { 0 };

	(void)state;
	look_at(&desk, story->model);
	type(&desk, "j");
	story_switch_to(story, TARGET);
	touch(story, BASE, 100);
	look_at(&desk, story->model);
	assert_int_equal(browser_page(&desk.browser)->selected, 0);
	assert_int_equal(selected(&desk, "pid"), TARGET);
	clear_desk(&desk);
	story_end(story);
}

static void random_keys_and_sizes_do_no_harm(void **state)
{
	static const char keys[] = "123456789\t\t\r\r\r\r\r\033\033\177jjkgG<>r/?e\xc3\xa9";
	AUTO_FCLOSE FILE *nowhere = fopen("/dev/null", "r+");
	SCREEN *screen = newterm("xterm", nowhere, nowhere);
	struct model *model = model_create(&(struct model_options){ 0 });
	struct desk desk = { 0 };
	size_t deepest = 0;
	uint64_t seed = 3;

	(void)state;
	assert_non_null(screen);
	for (size_t i = 0; i < sample_event_count; i++) {
		model_apply(model, &sample_events[i]);
		look_at(&desk, model);
		if (i % 2)
			still_freeze(&desk.still);
		resizeterm(1 + (int)random_below(&seed, 20), 1 + (int)random_below(&seed, 140));
		for (int press = 0; press < 60; press++) {
			browser_press(&desk.browser, &desk.still,
				      (uint8_t)keys[random_below(&seed, sizeof(keys) - 1)]);
			draw_all(&desk.browser, &desk.still,
				 &(struct status){ .activity = "test" });
			assert_true(browser_page(&desk.browser)->selected <
					    desk.browser.listing.rows.count ||
				    !desk.browser.listing.rows.count);
			deepest = MAX(deepest, desk.browser.depth);
		}
	}
	assert_in_range(deepest, 2, BROWSER_MAX_PAGES - 1);
	endwin();
	delscreen(screen);
	clear_desk(&desk);
	model_destroy(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(enter_leads_from_a_process_to_its_frames),
		cmocka_unit_test(a_pause_holds_every_screen),
		cmocka_unit_test(the_cursor_stays_on_its_row_as_rows_move),
		cmocka_unit_test(random_keys_and_sizes_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
