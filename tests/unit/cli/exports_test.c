/* The options of the exports, with the sample events standing in for the kernel. */
#include "unit.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "cli/pretend_live.h"
#include "cli/sandbox.h"
#include "engine/report/formats.h"
#include "format/format.h"

#define RUN(arguments) sandbox_run(state, arguments)

static void assert_refused(struct outcome outcome, int status, const char *phrase)
{
	if (!strstr(outcome.err, phrase))
		fail_msg("expected '%s', and got '%s'", phrase, outcome.err);
	assert_int_equal(outcome.status, status);
}

static void assert_starts(const char *text, const char *start)
{
	if (strncmp(text, start, strlen(start)) != 0)
		fail_msg("expected '%s...', and got '%.80s'", start, text);
}

static void csv_holds_the_table_that_was_meant(void **state)
{
	static const char *const cases[][2] = {
		{ "-i 1", "time_ns,final,pid," },
		{ "-i 0", "pid," },
		{ "--view maps,summary", "pid,start,end," },
		{ "--live maps", "time_ns,final,pid,start," },
		{ "--live timeline", "report_ns,final,time_ns," },
		{ "--view events", "time_ns,pid,tid," },
		{ "--table io_disks", "name," },
		{ "--view maps --table health", "events," },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *arguments = xasprintf("-p 1 --format csv %s", cases[i][0]);

		assert_starts(RUN(arguments).out, cases[i][1]);
	}
}

static void csv_can_hold_any_table_of_json(void **state)
{
	const char *mark = "\"table\": \"";
	AUTO_FREE char *json = xstrdup(RUN("-p 1 --json -i 0 --view growth,io,calls,modules").out);

	for (const char *name = json; (name = strstr(name, mark));) {
		name += strlen(mark);

		AUTO_FREE char *arguments =
			xasprintf("-p 1 --format csv --table %.*s", (int)strcspn(name, "\""), name);
		struct outcome outcome = RUN(arguments);

		if (outcome.status || !strchr(outcome.out, '\n'))
			fail_msg("%s: %s", arguments, outcome.err);
	}
}

static void mistakes_are_caught_before_the_trace(void **state)
{
	static const char *const cases[][2] = {
		{ "-p 1 --table vmas", "needs --format csv" },
		{ "-p 1 --format csv --table io", "the io view has io_disks" },
		{ "-p 1 --format csv --table nothing", "unknown table" },
		{ "-p 1 --weight faults", "needs --format folded" },
		{ "-p 1 --format folded --weight tons", "choose from" },
		{ "-p 1 --format pprof --view maps", "no stacks" },
		{ "snapshot -p 1 --format prom", "is for traces" },
		{ "top -p 1 --json", "no use for --json" },
		{ "top -p 1 -i 0", "needs an interval" },
		{ "top -p 1 -o -", "give -o a file" },
		{ "top log -p 1", "does not apply" },
		{ "top one two", "one file" },
		{ "top", "nothing to trace" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(RUN(cases[i][0]), 2, cases[i][1]);
	assert_refused(RUN("top -p 1"), 1, "needs a terminal");
}

static void a_format_without_health_tells_of_losses(void **state)
{
	assert_refused(RUN("-p 1 --format csv"), 0, "the trace lost");
	assert_refused(RUN("-p 1 --format folded"), 0, "the trace lost");
}

static void an_input_without_the_figures_is_a_failure(void **state)
{
	assert_refused(RUN("replay /proc/self/maps --format folded"), 1, "no stacks");
	assert_refused(RUN("replay /proc/self/maps --format pprof --weight time"), 1,
		       "does not tell");
	assert_refused(RUN("-p 1 --format csv --table tlb_reach"), 1, "no table tlb_reach");
}

static void replay_exports_what_the_live_run_did(void **state)
{
	static const struct format *const exports[] = { &csv_format, &folded_format, &pprof_format,
							&chrome_format, &prom_format };

	for (size_t i = 0; i < ARRAY_SIZE(exports); i++) {
		AUTO_FREE char *live =
			xasprintf("-p 1 -o log --report a --format %s", exports[i]->name);
		AUTO_FREE char *replay =
			xasprintf("replay log --report b --format %s", exports[i]->name);
		size_t size, replayed_size;

		assert_int_equal(RUN(live).status, 0);
		assert_int_equal(RUN(replay).status, 0);

		AUTO_FREE char *printed = sandbox_read("a", &size);
		AUTO_FREE char *replayed = sandbox_read("b", &replayed_size);

		assert_true(size > 20);
		assert_int_equal(size, replayed_size);
		assert_memory_equal(printed, replayed, size);
	}
}

static void the_metrics_file_is_readable_and_alone(void **state)
{
	mode_t mask = umask(077);
	struct stat status;

	assert_int_equal(RUN("-p 1 --prom db.prom").status, 0);
	umask(mask);

	AUTO_FREE char *metrics = sandbox_read("db.prom", NULL);
	AUTO_CLOSEDIR DIR *directory = opendir(".");

	assert_non_null(strstr(metrics, "\nvmbpf_running{trace=\"db\"} 0\n"));
	assert_int_equal(stat("db.prom", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0644);
	for (struct dirent *entry; directory && (entry = readdir(directory));)
		assert_null(strstr(entry->d_name, ".tmp"));
}

static void the_metrics_file_replaces_nothing_precious(void **state)
{
	sandbox_write("precious", "kept", 4);
	assert_int_equal(symlink("precious", "link"), 0);
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_int_equal(RUN("-p 1 -o log").status, 0);
	assert_refused(RUN("-p 1 --prom link"), 1, "symbolic link");
	assert_refused(RUN("-p 1 --prom fifo"), 1, "not a regular file");
	assert_refused(RUN("-p 1 --prom ./"), 1, "not a regular file");
	assert_refused(RUN("-p 1 --prom none/a.prom"), 1, "No such file");
	assert_refused(RUN("replay log --prom log"), 1, "is a vmbpf log");
	assert_refused(RUN("-p 1 -o new --prom ./new"), 1, "already uses");
	assert_refused(RUN("-p 1 --report new --prom new"), 1, "already uses");
	assert_refused(RUN("-p 404 --prom precious"), 1, "no such target");

	AUTO_FREE char *text = sandbox_read("precious", NULL);

	assert_string_equal(text, "kept");
}

#define IN_SANDBOX(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SANDBOX(csv_holds_the_table_that_was_meant),
		IN_SANDBOX(csv_can_hold_any_table_of_json),
		IN_SANDBOX(mistakes_are_caught_before_the_trace),
		IN_SANDBOX(a_format_without_health_tells_of_losses),
		IN_SANDBOX(an_input_without_the_figures_is_a_failure),
		IN_SANDBOX(replay_exports_what_the_live_run_did),
		IN_SANDBOX(the_metrics_file_is_readable_and_alone),
		IN_SANDBOX(the_metrics_file_replaces_nothing_precious),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
