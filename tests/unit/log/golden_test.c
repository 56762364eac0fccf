/* A log of format version 1 must decode to the same events for ever. */
#include "unit.h"

#include "log/recording.h"
#include "log/sample_events.h"

#define GOLDEN_PATH "tests/golden/v1.vmb"

static void the_samples_hold_every_type(void **state)
{
	bool seen[EVENT_TYPES] = { 0 };

	(void)state;
	for (size_t i = 0; i < sample_event_count; i++)
		seen[sample_events[i].type] = true;
	for (int type = 0; type < EVENT_TYPES; type++)
		if (!seen[type])
			fail_msg("no sample has type %d: add one, and run make golden", type);
}

static void the_golden_log_decodes_to_the_samples(void **state)
{
	struct playback playback;
	struct input input;
	struct error error;

	(void)state;
	assert_int_equal(input_open(&input, GOLDEN_PATH, false, &error), 0);

	struct cursor file = input_peek(&input, MIB);

	play(&playback, file.at, cursor_left(&file));
	input_close(&input);
	assert_int_equal(playback.status, 0);
	assert_int_equal(playback.remarks.count, 0);
	assert_int_equal(playback.fingerprints.count, sample_event_count);
	for (size_t i = 0; i < sample_event_count; i++)
		if (playback.fingerprints.items[i] != fingerprint(&sample_events[i]))
			fail_msg("event %zu, of type %d, differs", i, sample_events[i].type);
	ARRAY_FREE(&playback.fingerprints);
}

static int write_golden_log(void)
{
	FILE *file = fopen(GOLDEN_PATH, "w");
	struct recording recording;

	if (!file) {
		perror(GOLDEN_PATH);
		return EXIT_FAILURE;
	}
	recording_of_samples(&recording);
	fwrite(recording.bytes, recording.size, 1, file);
	free(recording.bytes);
	return fclose(file) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_samples_hold_every_type),
		cmocka_unit_test(the_golden_log_decodes_to_the_samples),
	};

	if (argc == 2 && strcmp(argv[1], "--write") == 0)
		return write_golden_log();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
