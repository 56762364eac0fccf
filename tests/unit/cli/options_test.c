#include "unit.h"

#include "cli/commands.h"
#include "cli/help.h"
#include "cli/options/command_line.h"
#include "cli/pretend_live.h"

#define ARGUMENTS(...) ((char *const[]){ __VA_ARGS__, NULL })

static void values_are_read_as_people_type_them(void **state)
{
	char *const *argv = ARGUMENTS(
		"-fp", "12, 34\n", "-p56", "78", "12", "-i=500ms", "--buffer=32MiB", "--events",
		"Fault,block", "--view", "maps, summary", "--view", "maps,health", "--cpu", "0,4-6",
		"--min-size", "4k", "--top", "all", "--json", "--format", "json", "-o", "-");
	struct command_line line;
	struct error error;

	(void)state;
	assert_int_equal(command_line_parse(&line, commands, argv, &error), 0);
	assert_true(line.options.follow);
	assert_int_equal(line.options.pids.ids.count, 4);
	assert_memory_equal(line.options.pids.ids.items, ((uint32_t[]){ 12, 34, 56, 78 }), 16);
	assert_int_equal(line.options.interval.ns, 500 * NS_PER_MS);
	assert_int_equal(line.options.buffer_bytes, 32 * MIB);
	assert_int_equal(line.options.sources, SOURCE_FAULTS | SOURCE_BLOCK);
	assert_int_equal(line.options.final_views.views.count, 2);
	assert_string_equal(line.options.final_views.views.items[1]->name, "summary");
	assert_int_equal(line.options.filter.cpu_count, 4);
	assert_true(line.options.filter.bytes.low == 4096 &&
		    line.options.filter.bytes.high == UINT64_MAX);
	assert_int_equal(line.options.top, TABLE_ALL_ROWS);
	assert_ptr_equal(line.options.format, &json_format);
	assert_string_equal(line.options.log_path, "-");
	command_line_clear(&line);
}

static void a_commands_own_options_are_left_alone(void **state)
{
	char *const *argv = ARGUMENTS("-d", "1", "--", "ls", "--help", "-p");
	struct command_line line;
	struct error error;

	(void)state;
	assert_int_equal(command_line_parse(&line, commands, argv, &error), 0);
	assert_ptr_equal(line.options.launch, argv + 3);
	assert_false(line.options.help);
	command_line_clear(&line);
}

static void each_mistake_is_named_with_its_fix(void **state)
{
	const struct {
		char *const *argv;
		const char *advice;
	} mistakes[] = {
		{ ARGUMENTS("--json"), "give -p PID, --cgroup PATH or -- COMMAND" },
		{ ARGUMENTS("ls"), "unknown command 'ls'" },
		{ ARGUMENTS("--"), "a command must follow" },
		{ ARGUMENTS("-p", ""), "the list is empty" },
		{ ARGUMENTS("-p", "-d", "5"), "-p needs a value" },
		{ ARGUMENTS("-p", "redis"), "pidof" },
		{ ARGUMENTS("-p", "0"), "not an id" },
		{ ARGUMENTS("-p", "4294967297"), "not an id" },
		{ ARGUMENTS("-p1", "--", "ls"), "conflict" },
		{ ARGUMENTS("-p1", "--veiw", "maps"), "did you mean --view?" },
		{ ARGUMENTS("-p1", "-json"), "did you mean --json?" },
		{ ARGUMENTS("-p1", "--json=1"), "takes no value" },
		{ ARGUMENTS("-p1", "--view", "mpas"), "choose from findings, summary, " },
		{ ARGUMENTS("-p1", "--format", "xml"), "choose from text, json" },
		{ ARGUMENTS("-p1", "--events", "disk"), "choose from mappings, faults" },
		{ ARGUMENTS("-p1", "--json", "--format", "text"), "already json" },
		{ ARGUMENTS("-p1", "--buffer", "32"), "from 4K to 1G" },
		{ ARGUMENTS("-p1", "-i", "-1"), "not a time" },
		{ ARGUMENTS("-p1", "-i0", "--delta"), "needs an interval" },
		{ ARGUMENTS("-p1", "--min-size", "2k", "--max-size", "1k"), "nothing would match" },
		{ ARGUMENTS("-p1", "-o", "a", "--report", "a"), "the same file" },
		{ ARGUMENTS("-p1", "--at", "1"), "belongs to vmbpf replay" },
		{ ARGUMENTS("replay"), "needs a file" },
		{ ARGUMENTS("replay", "a", "b"), "one file" },
		{ ARGUMENTS("replay", "a", "--at", "1", "--to", "2"), "conflict" },
		{ ARGUMENTS("replay", "a", "--at", "peak"), "peak-vm, peak-vmas, peak-rss" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		struct command_line line;
		struct error error;

		assert_int_equal(command_line_parse(&line, commands, mistakes[i].argv, &error), -1);
		if (!strstr(error.message, mistakes[i].advice))
			fail_msg("'%s' lacks '%s'", error.message, mistakes[i].advice);
		command_line_clear(&line);
	}
}

static void help_fits_a_screen(void **state)
{
	(void)state;
	for (int all = 0; all <= 1; all++) {
		char *text;
		size_t size, lines = 0;
		FILE *out = open_memstream(&text, &size);

		help_print(out, commands, all);
		fclose(out);
		for (const char *line = text; *line; line = strchr(line, '\n') + 1, lines++)
			assert_in_range(strcspn(line, "\n"), 0, 80);
		assert_in_range(lines, 10, all ? 200 : 23);
		free(text);
	}
}

static void the_manual_names_every_option(void **state)
{
	static char manual[64 * KIB];
	FILE *file = fopen("docs/reference/usage.md", "r");

	(void)state;
	assert_non_null(file);
	assert_true(fread(manual, 1, sizeof(manual) - 1, file));
	fclose(file);
	FOR_EACH_OPTION(spec) {
		char spelling[64];

		snprintf(spelling, sizeof(spelling), "--%s", spec->name);
		if (!strstr(manual, spelling))
			fail_msg("docs/reference/usage.md lacks %s", spelling);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_are_read_as_people_type_them),
		cmocka_unit_test(a_commands_own_options_are_left_alone),
		cmocka_unit_test(each_mistake_is_named_with_its_fix),
		cmocka_unit_test(help_fits_a_screen),
		cmocka_unit_test(the_manual_names_every_option),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
