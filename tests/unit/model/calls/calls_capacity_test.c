#include <sys/stat.h>

#include "capture/calls/capacity.h"
#include "cli/sandbox.h"
#include "import/imported.h"

static bool tell(void *story, const struct event *event)
{
	story_send(story, *event);
	return true;
}

static void sysfs_gives_the_capacity_of_small_cores(void **state)
{
	struct story *story = story_begin(NULL, NULL);

	(void)state;
	assert_int_equal(mkdir("cpu0", 0700) | mkdir("cpu12", 0700) | mkdir("cpufreq", 0700), 0);
	sandbox_write("cpu0/cpu_capacity", "1024\n", 5);
	sandbox_write("cpu12/cpu_capacity", "256\n", 4);
	capacity_announce(".", &(struct event_sink){ tell, story });
	assert_int_equal(unlink("cpu0/cpu_capacity") | unlink("cpu12/cpu_capacity"), 0);
	assert_int_equal(rmdir("cpu0") | rmdir("cpu12") | rmdir("cpufreq"), 0);
	STORY_SEND(story, EVENT_FUNCTION, .function = { .id = 1, .name = "f", .module = "" });
	for (uint32_t cpu = 0; cpu <= 12; cpu += 12) {
		STORY_SEND(story, EVENT_FUNCTION_ENTRY, .cpu = cpu, .function_entry.function = 1);
		story->now_ns += 1000;
		STORY_SEND(story, EVENT_FUNCTION_EXIT, .function_exit.function = 1);
	}
	assert_function(story, "f", 2, 1250, 1250);
	story_end(story);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(sysfs_gives_the_capacity_of_small_cores,
						sandbox_enter, sandbox_leave),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
