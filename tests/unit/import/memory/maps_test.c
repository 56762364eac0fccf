#include "unit.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "import/memory/maps.h"
#include "log/recording.h"
#include "log/rules.h"

#define SAMPLE_PATH "../shared/samples/exmap_mandriva.artsd.maps"

#define PROGRAM "00400000-00452000 r-xp 00003000 08:02 173521      /opt/é 😀\\012x (deleted)"
#define ANONYMOUS "7f0000000000-7f0000400000 rw-s 00000000 00:00 0 "
#define STACK "7ffc00000000-7ffc00021000 rw-p 00000000 00:00 0                [stack]"
#define VSYSCALL "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0  [vsyscall]"
#define CLEAN PROGRAM "\n" ANONYMOUS "\n" STACK "\n" VSYSCALL "\n"

#define PROGRAM_READ "400000-452000 0x35 3000 /opt/é 😀\nx (deleted);"
#define ANONYMOUS_READ "7f0000000000-7f0000400000 0xb 0 ;"
#define STACK_READ "7ffc00000000-7ffc00021000 0x3 0 [stack];"
#define CLEAN_READ PROGRAM_READ ANONYMOUS_READ STACK_READ

struct result {
	int status;
	struct error error;
	struct remarks remarks;
	struct rules rules;
	size_t vmas;
	struct error events; /* the first of them, as text */
};

static bool describe(void *context, const struct event *event)
{
	struct result *result = context;
	const struct resident_size_event *size = &event->resident_size;

	assert_null(rules_check(&result->rules, event));
	for (uint32_t i = 0; event->type == EVENT_VMAS && i < event->vmas.count; i++) {
		const struct vma_info *vma = &event->vmas.vmas[i];

		result->vmas++;
		error_set(&result->events, "%s%" PRIx64 "-%" PRIx64 " %#x %" PRIx64 " %s;",
			  result->events.message, vma->start, vma->end, vma->flags, vma->offset,
			  vma->name);
	}
	if (event->type == EVENT_RESIDENT_SIZE)
		error_set(&result->events, "%s%" PRIu64 "/%" PRIu64 "/%" PRIu64 ";",
			  result->events.message, size->resident_bytes / KIB,
			  size->huge_bytes / KIB, size->swapped_bytes / KIB);
	return true;
}

static struct result import_input(struct input *input)
{
	struct result result = { .status = -1 };

	if (maps_recognise(input))
		result.status = maps_read(input, &(struct event_sink){ describe, &result },
					  &result.remarks, &result.error);
	input_close(input);
	return result;
}

static struct result import_bytes(const void *bytes, size_t size)
{
	struct input input;

	input_from_memory(&input, bytes, size);
	return import_input(&input);
}

static struct result import_text(const char *text)
{
	return import_bytes(text, strlen(text));
}

static void assert_clean(struct result result)
{
	assert_string_equal(result.events.message, CLEAN_READ);
	assert_int_equal(result.remarks.count, 0);
}

static void pasted_text_reads_like_the_clean_file(void **state)
{
	static const char *const forms[] = {
		CLEAN,
		PROGRAM "\n" ANONYMOUS "\n" STACK,
		"\xef\xbb\xbf" PROGRAM "\r\n" ANONYMOUS "\r\n" STACK "\r\n\r\n",
		PROGRAM "\r" ANONYMOUS "\r" STACK "\r",
		"\nme@host:~$ cat /proc/1/maps\n" PROGRAM "\n\n" ANONYMOUS "\n" STACK
		"\nme@host:~$ ",
		"```\n    " PROGRAM "  \n\t" ANONYMOUS "\n> " STACK "\xc2\xa0\n```\n",
		"\033[01;32mhost\033[00m# cat maps\n\033[?2004l" CLEAN,
		STACK "\n" ANONYMOUS "\n" PROGRAM "\n",
		CLEAN CLEAN,
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		assert_clean(import_text(forms[i]));
}

static void utf16_reads_in_either_order(void **state)
{
	uint16_t text[] = u"\ufeff" PROGRAM "\r\n" ANONYMOUS "\r\n" STACK "\r\n";

	(void)state;
	for (int order = 0; order < 2; order++) {
		assert_clean(import_bytes(text, sizeof(text) - 2));
		for (size_t i = 0; i < ARRAY_SIZE(text); i++)
			text[i] = __builtin_bswap16(text[i]);
	}
}

static void smaps_gives_sizes_and_flags(void **state)
{
	struct result result = import_text(ANONYMOUS "\n"
						     "Size:               4096 kB\n"
						     "Rss:                2060 kB\n"
						     "ShmemPmdMapped:     2048 kB\n"
						     "Swap:                 16 kB\n"
						     "THPeligible:           1\n"
						     "VmFlags: rd wr sh hg\n" VSYSCALL "\n"
						     "Rss:                   4 kB\n");

	(void)state;
	assert_string_equal(result.events.message,
			    "7f0000000000-7f0000400000 0x20b 0 ;2060/2048/16;");
	assert_int_equal(result.remarks.count, 0);
}

static void a_bad_line_is_named_and_the_rest_is_kept(void **state)
{
	static const char *const lines[] = {
		"00500000-0050",
		"00500000-00501000 rwzp 00000000 00:00 0",
		"00502000-00501000 rw-p 00000000 00:00 0",
		"00500010-00501000 rw-p 00000000 00:00 0",
		"0050z000-00501000 rw-p 00000000 00:00 0",
		"00500000-00501000 rw-p 00000000 0000 0",
		"1ffff0000000000000-1ffff0000000001000 rw-p 00000000 00:00 0",
		"ffff000000000000-ffff000000001000 rw-p 00000000 00:00 0",
		"Rss: 999999 kB",
		"Rss: 4 parsecs",
		"...",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		AUTO_FREE char *text = xasprintf(PROGRAM "\n%s\n" ANONYMOUS "\n" STACK, lines[i]);
		struct result result = import_text(text);

		assert_string_equal(result.events.message, CLEAN_READ);
		assert_true(result.remarks.damaged);
		assert_non_null(strstr(result.remarks.lines[0].message, "line 2 is left out"));
	}
}

static void prose_around_the_map_is_mentioned_and_no_fault(void **state)
{
	struct result result = import_text("Hello,\nhere it is\n" CLEAN);

	(void)state;
	assert_string_equal(result.events.message, CLEAN_READ);
	assert_false(result.remarks.damaged);
	assert_non_null(strstr(result.remarks.lines[0].message, "lines 1 to 2"));
}

static void of_overlapping_lines_the_later_stands(void **state)
{
	struct result result =
		import_text("00300000-00401000 rw-p 00000000 00:00 0\n"
			    "7f0000001000-7f0000002000 rw-p 00000000 00:00 0\n" CLEAN);

	(void)state;
	assert_string_equal(result.events.message, CLEAN_READ);
	assert_non_null(
		strstr(result.remarks.lines[0].message, "line 1 is left out: the later line 3"));
	assert_non_null(
		strstr(result.remarks.lines[1].message, "line 2 is left out: the later line 4"));
}

static void what_is_not_one_map_is_refused(void **state)
{
	(void)state;
	assert_int_equal(import_text("hello\n").status, -1);
	assert_non_null(
		strstr(import_text(CLEAN "7ffd00000000-7ffd00021000 rw-p 0 00:00 0 [stack]\n")
			       .error.message,
		       "several processes"));
	assert_non_null(
		strstr(import_text("00400000-7ffd00021000 ---p 0 00:00 0 [rollup]\n").error.message,
		       "smaps_rollup"));
}

static void mangled_text_yields_only_lawful_events(void **state)
{
	static const char alphabet[] = "0f- :\n\r\0\xff>";
	uint64_t seed = 1;
	size_t vmas = 0;

	(void)state;
	for (int round = 0; round < 1000; round++) {
		char text[] = PROGRAM "\nRss: 8 kB\nAnonHugePages: 4 kB\nSwap: 4 kB\n" CLEAN;

		for (int change = 0; change < 6; change++)
			text[random_below(&seed, sizeof(text))] =
				alphabet[random_below(&seed, sizeof(alphabet))];
		vmas += import_bytes(text, sizeof(text) - 1).vmas;
	}
	assert_true(vmas > 1000);
}

static struct result import_file(const char *path)
{
	struct input input;
	struct error error;

	assert_int_equal(input_open(&input, path, false, &error), 0);
	return import_input(&input);
}

static void this_kernels_smaps_reads_without_remark(void **state)
{
	struct result result = import_file("/proc/self/smaps");

	(void)state;
	assert_true(result.vmas > 10);
	assert_false(result.remarks.damaged);
}

static void a_32_bit_file_from_an_old_kernel_reads_whole(void **state)
{
	(void)state;
	if (access(SAMPLE_PATH, R_OK)) {
		print_message("skipped: %s is absent\n", SAMPLE_PATH);
		skip();
	}

	struct result result = import_file(SAMPLE_PATH);

	assert_int_equal(result.vmas, 96);
	assert_int_equal(result.remarks.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pasted_text_reads_like_the_clean_file),
		cmocka_unit_test(utf16_reads_in_either_order),
		cmocka_unit_test(smaps_gives_sizes_and_flags),
		cmocka_unit_test(a_bad_line_is_named_and_the_rest_is_kept),
		cmocka_unit_test(prose_around_the_map_is_mentioned_and_no_fault),
		cmocka_unit_test(of_overlapping_lines_the_later_stands),
		cmocka_unit_test(what_is_not_one_map_is_refused),
		cmocka_unit_test(mangled_text_yields_only_lawful_events),
		cmocka_unit_test(this_kernels_smaps_reads_without_remark),
		cmocka_unit_test(a_32_bit_file_from_an_old_kernel_reads_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
