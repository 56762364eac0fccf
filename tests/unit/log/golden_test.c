/* A log of format version 1 must decode to the same events for ever. */
#include "unit.h"

#include "log/recording.h"
#include "log/sample_events.h"

#define GOLDEN_PATH "tests/golden/v1.vmb"
/* The file holds the samples of the types up to this one. Later types are in no released log. */
#define LAST_GOLDEN_TYPE 48

static void the_samples_hold_every_type(void **state)
{
	bool seen[EVENT_TYPES] = { 0 };

	(void)state;
	for (size_t i = 0; i < sample_event_count; i++)
		seen[sample_events[i].type] = true;
	for (int type = 0; type < EVENT_TYPES; type++)
		if (!seen[type])
			fail_msg("no sample has type %d: add one", type);
}

static void the_golden_log_decodes_to_the_samples(void **state)
{
	struct playback playback;
	struct input input;
	struct error error;
	size_t matched = 0;

	(void)state;
	assert_int_equal(input_open(&input, GOLDEN_PATH, false, &error), 0);

	struct cursor file = input_peek(&input, MIB);

	play(&playback, file.at, cursor_left(&file));
	input_close(&input);
	assert_int_equal(playback.status, 0);
	assert_int_equal(playback.remarks.count, 0);
	for (size_t i = 0; i < sample_event_count; i++) {
		if (sample_events[i].type > LAST_GOLDEN_TYPE)
			continue;
		assert_true(matched < playback.fingerprints.count);
		if (playback.fingerprints.items[matched++] != fingerprint(&sample_events[i]))
			fail_msg("event %zu, of type %d, differs", i, sample_events[i].type);
	}
	assert_int_equal(matched, playback.fingerprints.count);
	ARRAY_FREE(&playback.fingerprints);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_samples_hold_every_type),
		cmocka_unit_test(the_golden_log_decodes_to_the_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
