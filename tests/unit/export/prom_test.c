#include "unit.h"

#include "base/cleanup.h"
#include "engine/report/formats.h"
#include "export/common/numbering.h"
#include "format/printing.h"
#include "model/story.h"

#define NAMES_ALLOWED 4
#define FAULTS "vmbpf_minor_faults_total{"

/* Returns the metrics of this moment alone. */
static const char *scrape(struct printing *printing, const struct story *story)
{
	const struct view_context context = { .model = story->model,
					      .filter = &story->filter,
					      .time_ns = story->now_ns,
					      .final = true };
	size_t before = printing->size;

	view_render(view_find("summary"), &context, &printing->report);
	view_render(&health_view, &context, &printing->report);
	return printing_print(printing, (struct occasion){ 0 }) + before;
}

struct scrapes {
	struct numbering series;
	uint64_t values[NAMES_ALLOWED + 1];
};

static uint64_t sum_of_rising_counters(struct scrapes *scrapes, const char *metrics)
{
	uint64_t sum = 0;
	size_t count = 0;

	for (const char *line = metrics; (line = strstr(line, FAULTS)); line++, count++) {
		const char *end = strchr(line, '}');
		AUTO_FREE char *name = xasprintf("%.*s", (int)(end - line), line);
		size_t number = numbering_add(&scrapes->series, name);
		uint64_t value = strtoull(end + 1, NULL, 10);

		assert_in_range(number, 0, NAMES_ALLOWED);
		assert_true(value >= scrapes->values[number]);
		sum += scrapes->values[number] = value;
	}
	assert_int_equal(count, scrapes->series.texts.count);
	return sum;
}

/* Enough of them that the model forgets the oldest, and with pids and names that come again. */
static void counters_only_rise_and_add_up_as_processes_come_and_go(void **state)
{
	struct story *story = story_begin(NULL, NULL);
	struct scrapes scrapes = { 0 };
	struct printing printing;
	uint64_t seed = 7, faults = 0;

	(void)state;
	printing_begin(&printing, &prom_format);
	printing.options.top = NAMES_ALLOWED;
	for (int round = 0; round < 2500; round++) {
		uint64_t own = 0;

		story_switch_to(story, TARGET);
		story_spawn(story, 1000 + random_below(&seed, 700), false, false);
		for (int stage = 0; stage < 2; stage++) {
			AUTO_FREE char *name = xasprintf("job%d", (int)random_below(&seed, 9));
			uint64_t more = random_below(&seed, 100);

			STORY_SEND(story, EVENT_THREAD, .thread = { name });
			STORY_SEND(story, EVENT_FAULT_TOTALS, .fault_totals = { own += more, 0 });
			faults += more;
			if (random_below(&seed, 100) == 0 && (round < 1200 || round > 2300))
				assert_int_equal(
					sum_of_rising_counters(&scrapes, scrape(&printing, story)),
					faults);
		}
		STORY_SEND(story, EVENT_EXIT, .exit = { 0 });
	}
	assert_int_equal(scrapes.series.texts.count, NAMES_ALLOWED + 1);
	numbering_clear(&scrapes.series);
	printing_end(&printing);
	story_end(story);
}

static void sizes_are_of_the_living_and_names_stay_text(void **state)
{
	struct story *story = story_begin(NULL, NULL);
	struct printing printing;

	(void)state;
	printing_begin(&printing, &prom_format);
	story_spawn(story, 101, false, false);
	STORY_SEND(story, EVENT_THREAD, .thread = { "\"}\n\\\xff" });
	story_vma(story, CAUSE_CALL,
		  (struct vma_info){ MIB, 2 * MIB, .flags = ANON_RW, .name = "" });
	assert_non_null(
		strstr(scrape(&printing, story),
		       "\nvmbpf_virtual_bytes{comm=\"\\\"}\\\\n\\\\\\\\\\\\xff\"} 1048576\n"));
	STORY_SEND(story, EVENT_EXIT, .exit = { 0 });
	assert_null(strstr(scrape(&printing, story), "1048576"));
	printing_end(&printing);
	story_end(story);
}

static void what_was_not_captured_has_no_series(void **state)
{
	struct start_event start = story_usual_start;
	struct printing printing;

	(void)state;
	start.sources = SOURCE_MAPPINGS;

	struct story *story = story_begin(NULL, &start);

	printing_begin(&printing, &prom_format);

	const char *metrics = scrape(&printing, story);

	assert_non_null(strstr(metrics, "vmbpf_resident_bytes{"));
	assert_null(strstr(metrics, "faults_total"));
	assert_null(strstr(metrics, "block_read"));
	printing_end(&printing);
	story_end(story);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counters_only_rise_and_add_up_as_processes_come_and_go),
		cmocka_unit_test(sizes_are_of_the_living_and_names_stay_text),
		cmocka_unit_test(what_was_not_captured_has_no_series),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
