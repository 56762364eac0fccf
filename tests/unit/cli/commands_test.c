/* The commands from end to end, with the sample events standing in for the kernel. */
#include "unit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "cli/pretend_live.h"
#include "cli/sandbox.h"

#define RUN(arguments) sandbox_run(state, arguments)

static size_t occurrences(const char *text, const char *wanted)
{
	size_t count = 0;

	for (; (text = strstr(text, wanted)); text++)
		count++;
	return count;
}

static void assert_says(struct outcome outcome, int status, const char *phrase)
{
	if (!strstr(outcome.err, phrase) || occurrences(outcome.err, "\n") != 1)
		fail_msg("expected one line with '%s', and got '%s'", phrase, outcome.err);
	assert_int_equal(outcome.status, status);
}

static void replay_prints_what_the_live_run_printed(void **state)
{
	static const char *const option_sets[] = {
		"-p 4200",
		"--json -p 4200",
		"-i 0.5 --live summary,maps --delta --top 1 -p 4200",
		"--view iolog,io --min-size 1 -d 9 --stacks all -- 0",
	};

	for (size_t i = 0; i < ARRAY_SIZE(option_sets); i++) {
		AUTO_FREE char *live = xasprintf("-o log %s", option_sets[i]);
		AUTO_FREE char *replay = xasprintf("replay log %s", live);
		struct outcome outcome = RUN(live);
		AUTO_FREE char *printed = xstrdup(outcome.out);

		assert_int_equal(outcome.status, 0);
		assert_non_null(strstr(printed, "server"));
		outcome = RUN(replay);
		assert_says(outcome, 0, "ignores");
		assert_string_equal(outcome.out, printed);
	}
}

static void intervals_are_multiples_of_the_tick(void **state)
{
	const char *summary = "\"table\": \"summary\"";

	RUN("-p 1 -o log");
	assert_int_equal(occurrences(RUN("replay log --json --view none").out, summary), 2);
	assert_int_equal(occurrences(RUN("replay log --json --view none -i .5").out, summary), 4);
	assert_int_equal(occurrences(RUN("replay log --json --view none -i 1.5").out, summary), 1);
	assert_int_equal(occurrences(RUN("replay log --json --view none -i 0").out, summary), 0);
	assert_int_equal(occurrences(RUN("replay log --json --view none --at 2").out, summary), 0);
	assert_says(RUN("replay log -i 0.7"), 2, "multiple of 500ms");
}

static void delta_counts_each_interval_alone(void **state)
{
	const char *written = "\"block_write_bytes\": 180224";

	assert_int_equal(occurrences(RUN("-p 1 --json --view none").out, written), 2);
	assert_int_equal(occurrences(RUN("-p 1 --json --view none --delta").out, written), 1);

	const char *final =
		strstr(RUN("-p 1 --json --view summary --delta").out, "\"final\": true");

	assert_non_null(strstr(final, written));
}

static void a_moment_or_window_selects_its_events(void **state)
{
	const char *mapping = "\"start\": \"0x7f3a12400000\"";
	const char *request = "EIO";

	RUN("-p 1 -o log");
	assert_null(strstr(RUN("replay log --json --view maps --at 0.1").out, mapping));
	assert_non_null(strstr(RUN("replay log --json --view maps --at 100000017ns").out, mapping));
	assert_non_null(
		strstr(RUN("replay log --json --view maps --at @86401000000000").out, mapping));
	assert_null(strstr(RUN("replay log --json --view maps --at 1.3").out, mapping));
	assert_non_null(strstr(RUN("replay log --json --view maps --at 0").out, "[heap]"));
	assert_non_null(strstr(RUN("replay log --view iolog --from 0.6 --to 0.7").out, request));
	assert_null(strstr(RUN("replay log --view iolog --from 0.65").out, request));
	assert_null(strstr(RUN("replay log --view iolog --to 0.63").out, request));
	assert_says(RUN("replay log --at 9"), 0, "ends at 2.20s");
	assert_says(RUN("replay log --from 9"), 0, "no activity");
	assert_says(RUN("replay log --at @5"), 2, "before the recording");
	assert_says(RUN("replay log --from 2 --to 1"), 2, "swap them");
}

static void a_peak_is_found_through_a_pipe_too(void **state)
{
	AUTO_CLOSE int saved = dup(STDIN_FILENO);
	size_t size;
	int ends[2];

	RUN("-p 1 -o log");

	AUTO_FREE char *log = sandbox_read("log", &size);
	AUTO_FREE char *from_file = xstrdup(RUN("replay log --json --view maps --at peak-vm").out);

	assert_non_null(strstr(from_file, "\"time_ns\": 100000017, \"final\": true"));
	assert_non_null(strstr(from_file, "0x7f3a12400000"));
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], log, size), size);
	close(ends[1]);
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	assert_string_equal(RUN("replay - --json --view maps --at peak-vm").out, from_file);
	dup2(saved, STDIN_FILENO);
}

static void bad_files_get_one_line_and_the_right_status(void **state)
{
	size_t size;

	RUN("-p 1 -o log");

	AUTO_FREE char *log = sandbox_read("log", &size);

	sandbox_write("cut", log, size - 1);
	assert_says(RUN("replay cut"), 0, "cut off after 2.000s");
	log[size / 2] ^= 1;
	sandbox_write("damaged", log, size);
	assert_says(RUN("replay damaged"), 1, "events up to");
	assert_non_null(strstr(RUN("replay damaged --json").out, "\"health\""));
	sandbox_write("empty", "", 0);
	assert_says(RUN("replay empty"), 1, "is empty");
	sandbox_write("prose", "hello\n", 6);
	assert_says(RUN("replay prose"), 1, "not a vmbpf log");
	assert_says(RUN("replay ."), 1, "is a directory");
	assert_says(RUN("replay \033[2J\n"), 1, "\\x1b[2J\\n: No such file");
}

static void assert_holds(const char *path, const char *content)
{
	AUTO_FREE char *found = sandbox_read(path, NULL);

	assert_string_equal(found, content);
}

static void outputs_destroy_nothing_that_they_should_not(void **state)
{
	static const char maps[] = "00400000-00452000 r-xp 00000000 08:02 17 /bin/a\n";

	sandbox_write("maps", maps, strlen(maps));
	assert_says(RUN("-p 1 -o maps"), 1, "not a vmbpf log");
	assert_says(RUN("replay maps --report ./maps"), 1, "would overwrite");
	assert_says(RUN("-p 404 --report maps"), 1, "no such target");
	assert_int_equal(symlink("maps", "link"), 0);
	assert_says(RUN("-p 1 --report link"), 1, "symbolic link");
	assert_holds("maps", maps);

	assert_says(RUN("-p 404 -o log"), 1, "no such target");
	assert_says(RUN("-p 1 -o log --report ./log"), 1, "same file");
	assert_int_equal(access("log", F_OK), -1);
	RUN("-p 1 -o log");
	assert_says(RUN("-p 404 -o log"), 1, "no such target");
	assert_says(RUN("-p 1 --report log"), 1, "is a vmbpf log");
	assert_string_equal(RUN("replay log").err, "");
}

static void a_log_is_private_even_where_it_replaces_a_file(void **state)
{
	struct stat status;

	sandbox_write("log", "", 0);
	assert_int_equal(RUN("-p 1 -o log").status, 0);
	assert_int_equal(stat("log", &status), 0);
	assert_int_equal(status.st_mode & ALLPERMS, 0600);
}

static void a_log_on_standard_output_stands_alone(void **state)
{
	assert_int_equal(RUN("-p 1 -o -").status, 0);
	assert_int_equal(rename("stdout", "log"), 0);
	assert_string_equal(RUN("replay log").err, "");
	assert_int_equal(RUN("-p 1 -o /dev/null --report /dev/null").status, 0);
}

static void when_one_output_fails_the_other_is_finished(void **state)
{
	struct outcome outcome = RUN("-p 1 --json -o /dev/full");

	assert_says(outcome, 1, "No space left");
	assert_non_null(strstr(outcome.out, "\"health\""));
	assert_says(RUN("-o log --report /dev/full -- 0"), 125, "No space left");
	assert_string_equal(RUN("replay log").err, "");
}

static void a_commands_status_is_passed_on(void **state)
{
	assert_int_equal(RUN("-- 7").status, 7);
	assert_says(RUN("-- 127"), 127, "no such target");
	assert_says(RUN("-o missing/log -- 7"), 125, "No such file");
}

static void strict_fails_on_a_loss_and_on_a_cut_off_log(void **state)
{
	size_t size;

	assert_says(RUN("-p 1 -o log --strict"), 3, "were lost");
	assert_says(RUN("replay log --strict"), 3, "were lost");
	assert_int_equal(RUN("replay log --strict --at 0").status, 0);
	assert_int_equal(RUN("replay log --strict --from 1.5").status, 0);

	AUTO_FREE char *log = sandbox_read("log", &size);

	sandbox_write("cut", log, size - 1);
	assert_says(RUN("replay cut --strict --from 1.5"), 3, "cut off");
	assert_says(RUN("diff log cut --strict --from 1.5"), 3, "cut off");
}

static void several_logs_need_a_name_and_one_way_to_cut_them(void **state)
{
	assert_says(RUN("-p 1 --keep 5"), 2, "needs -o FILE");
	assert_says(RUN("-p 1 --rotate 1M -o -"), 2, "needs -o FILE");
	assert_says(RUN("-p 1 --rotate 1M -o /dev/null"), 1, "a file's name");
	assert_says(RUN("-p 1 --rotate 1M -o missing/log"), 1, "No such file");
	assert_says(RUN("-p 1 --rotate 100 -o log"), 2, "at least 64K");
	assert_says(RUN("-p 1 --keep 64M -o log"), 2, "--keep-size");
	assert_says(RUN("-p 1 --keep 5 --rotate 1M -o log"), 2, "choose one");
	assert_says(RUN("-p 1 --max-files 2 -o log"), 2, "needs --rotate");
	assert_says(RUN("-p 1 --keep 5 -o log"), 0, "no log was written");
	assert_says(RUN("-p 1 --rotate 1M -o log"), 0, "is in log.0001");
	assert_says(RUN("-p 1 --rotate 1M -o log"), 0, "is in log.0002");
	assert_string_equal(RUN("replay log.0002").err, "");
}

static void links_of_our_own_may_lead_to_the_directory(void **state)
{
	assert_int_equal(symlink(".", "here"), 0);
	assert_int_equal(symlink("loop", "loop"), 0);
	assert_int_equal(RUN("-p 1 -o here//./here/log").status, 0);
	assert_string_equal(RUN("replay log").err, "");
	assert_says(RUN("-p 1 -o loop/log"), 1, "Too many levels");
	assert_says(RUN("-p 1 -o log/log"), 1, "Not a directory");
	assert_says(RUN("-p 1 -o here/"), 1, "Is a directory");
}

#define IN_SANDBOX(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SANDBOX(replay_prints_what_the_live_run_printed),
		IN_SANDBOX(intervals_are_multiples_of_the_tick),
		IN_SANDBOX(delta_counts_each_interval_alone),
		IN_SANDBOX(a_moment_or_window_selects_its_events),
		IN_SANDBOX(a_peak_is_found_through_a_pipe_too),
		IN_SANDBOX(bad_files_get_one_line_and_the_right_status),
		IN_SANDBOX(outputs_destroy_nothing_that_they_should_not),
		IN_SANDBOX(a_log_is_private_even_where_it_replaces_a_file),
		IN_SANDBOX(a_log_on_standard_output_stands_alone),
		IN_SANDBOX(when_one_output_fails_the_other_is_finished),
		IN_SANDBOX(a_commands_status_is_passed_on),
		IN_SANDBOX(strict_fails_on_a_loss_and_on_a_cut_off_log),
		IN_SANDBOX(several_logs_need_a_name_and_one_way_to_cut_them),
		IN_SANDBOX(links_of_our_own_may_lead_to_the_directory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
