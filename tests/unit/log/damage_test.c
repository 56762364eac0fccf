/* Logs that are cut off, damaged, forged, or written by a later version. */
#include "unit.h"

#include <zlib.h>

#include "log/framing.h"
#include "log/recording.h"
#include "log/sample_events.h"

#define MOST_CHUNKS 16

/* The log of the sample events, and where its chunks lie. */
struct fixture {
	struct recording log;
	size_t chunks;
	size_t offsets[MOST_CHUNKS + 1], first_events[MOST_CHUNKS + 1]; /* one more for the end */
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = NEW(struct fixture);
	struct chunk_header header;
	size_t offset = LOG_HEADER_BYTES;

	recording_of_samples(&fixture->log);
	while (chunk_header_decode(
		&header, cursor_over(fixture->log.bytes + offset, fixture->log.size - offset))) {
		fixture->offsets[fixture->chunks] = offset;
		fixture->first_events[fixture->chunks++] = header.first_event;
		offset += CHUNK_HEADER_BYTES + chunk_body_bytes(&header);
	}
	fixture->offsets[fixture->chunks] = offset;
	fixture->first_events[fixture->chunks] = sample_event_count;
	return offset == fixture->log.size && fixture->chunks == 7 ? 0 : -1;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	free(fixture->log.bytes);
	free(fixture);
	return 0;
}

static size_t chunk_at(const struct fixture *fixture, size_t offset)
{
	size_t chunk = 0;

	while (fixture->offsets[chunk + 1] <= offset)
		chunk++;
	return chunk;
}

/* Also frees the fingerprints. */
static void assert_samples_except(struct playback *playback, size_t first, size_t end)
{
	assert_int_equal(playback->fingerprints.count, sample_event_count - (end - first));
	for (size_t i = 0; i < playback->fingerprints.count; i++)
		assert_int_equal(playback->fingerprints.items[i],
				 fingerprint(&sample_events[i < first ? i : i + end - first]));
	ARRAY_FREE(&playback->fingerprints);
}

static void every_truncation_gives_its_whole_chunks_and_a_warning(void **state)
{
	const struct fixture *fixture = *state;
	struct playback playback;

	for (size_t size = 0; size < fixture->log.size; size++) {
		size_t whole = chunk_at(fixture, size);

		play(&playback, fixture->log.bytes, size);
		assert_int_equal(playback.status, whole ? 0 : -1);
		assert_false(playback.remarks.damaged);
		if (whole)
			assert_non_null(strstr(playback.remarks.lines[0].message, "cut off"));
		assert_samples_except(&playback, fixture->first_events[whole], sample_event_count);
	}
}

static void any_changed_byte_costs_its_own_chunk_alone(void **state)
{
	const struct fixture *fixture = *state;
	struct playback playback;
	uint64_t seed = 1;

	for (size_t offset = 0; offset < fixture->log.size; offset++) {
		size_t chunk = chunk_at(fixture, offset);
		char change = (char)(1 + random_below(&seed, 255));

		fixture->log.bytes[offset] ^= change;
		play(&playback, fixture->log.bytes, fixture->log.size);
		fixture->log.bytes[offset] ^= change;
		assert_int_equal(playback.status, chunk ? 0 : -1);
		assert_true(!chunk || playback.remarks.damaged);
		assert_samples_except(&playback, fixture->first_events[chunk],
				      chunk ? fixture->first_events[chunk + 1]
					    : sample_event_count);
	}
}

/* Plays the log up to @end, then @extra, then the log from @resume on. */
static void play_spliced(struct playback *playback, const struct fixture *fixture, size_t end,
			 struct cursor extra, size_t resume)
{
	size_t size = end + cursor_left(&extra) + fixture->log.size - resume;
	char *bytes = xcalloc(size, 1);
	char *rest =
		mempcpy(mempcpy(bytes, fixture->log.bytes, end), extra.at, cursor_left(&extra));

	memcpy(rest, fixture->log.bytes + resume, fixture->log.size - resume);
	play(playback, bytes, size);
	free(bytes);
}

static void missing_repeated_and_stray_bytes_are_noticed(void **state)
{
	const struct fixture *fixture = *state;
	const size_t *offsets = fixture->offsets;
	struct playback playback;

	play_spliced(&playback, fixture, offsets[2], cursor_over("", 0), offsets[3]);
	assert_non_null(strstr(playback.remarks.lines[0].message, " events up to 0.500s are lost"));
	assert_int_equal(playback.unreadable_events,
			 fixture->first_events[3] - fixture->first_events[2]);
	assert_samples_except(&playback, fixture->first_events[2], fixture->first_events[3]);

	play_spliced(&playback, fixture, offsets[3], cursor_over("", 0), offsets[2]);
	assert_true(playback.remarks.damaged);
	assert_samples_except(&playback, 0, 0);

	play_spliced(&playback, fixture, offsets[3], cursor_over("hello\n", 6), offsets[3]);
	assert_true(playback.remarks.damaged);
	assert_samples_except(&playback, 0, 0);

	play_spliced(&playback, fixture, fixture->log.size, cursor_over("", 0), 0);
	assert_non_null(strstr(playback.remarks.lines[0].message, "goes on after"));
	assert_samples_except(&playback, 0, 0);
}

static void a_newer_version_is_refused_by_name(void **state)
{
	struct playback playback;

	play_spliced(&playback, *state, LOG_MAGIC_BYTES, cursor_over("\2", 1), LOG_MAGIC_BYTES + 1);
	assert_int_equal(playback.status, -1);
	assert_non_null(strstr(playback.error.message, "use a newer vmbpf"));
}

/* Plays the start event and then a chunk, with right checksums, that holds whatever it is given. */
static void play_forged(struct playback *playback, const struct fixture *fixture,
			struct cursor plain, size_t text_bytes, struct cursor timings)
{
	static uint8_t chunk[64 * KIB], wrapped[32 * KIB];
	uLongf size = sizeof(wrapped);
	uint8_t *body = chunk + CHUNK_HEADER_BYTES;

	assert_int_equal(compress(wrapped, &size, plain.at, cursor_left(&plain)), Z_OK);

	/* zlib puts two bytes before the deflated data, and four after. */
	struct chunk_header header = { .first_event = 1,
				       .record_bytes = cursor_left(&plain) - text_bytes,
				       .text_bytes = text_bytes,
				       .packed_bytes = size - 6,
				       .timing_bytes = cursor_left(&timings) };

	memcpy(mempcpy(body, wrapped + 2, header.packed_bytes), timings.at, header.timing_bytes);
	header.body_checksum = crc32(0, body, chunk_body_bytes(&header));
	chunk_header_encode(&header, chunk);
	play_spliced(playback, fixture, fixture->offsets[1],
		     cursor_over(chunk, CHUNK_HEADER_BYTES + chunk_body_bytes(&header)),
		     fixture->log.size);
}

static void unknown_records_fields_and_constants_are_skipped(void **state)
{
	/* Flag 0 is the time, and flag 6 a record's first field of its own. */
	static const uint8_t records[] = {
		99,         4, 0xc1, 7,  8,    9, /* an unknown type, 5 ns on */
		EVENT_LOSS, 2, 0x40, 77,          /* an unknown kind of loss */
		EVENT_EXIT, 5, 0x40, 9,  0x06, 33,
		44,            /* status 9, and two fields from the future */
		EVENT_END,  0, /* from a writer that knew no fields at all */
	};
	static const struct event expected = { .type = EVENT_EXIT, .time_ns = 5, .exit.status = 9 };
	struct playback playback;

	play_forged(&playback, *state, cursor_over(records, sizeof(records)), 0,
		    cursor_over("\5", 1));
	assert_false(playback.remarks.damaged);
	assert_non_null(strstr(playback.remarks.lines[0].message, "2 events that need a newer"));
	assert_int_equal(playback.fingerprints.count, 3);
	assert_int_equal(playback.fingerprints.items[1], fingerprint(&expected));
	ARRAY_FREE(&playback.fingerprints);
}

static void bombs_are_refused_early(void **state)
{
	static uint8_t plain[MIB];
	struct playback playback;
	uint8_t *at = plain;

	/* A name of 8 KiB, used by one record after another. */
	at = mempcpy(at, (uint8_t[]){ EVENT_THREAD, 2, 0x40, 1 }, 4);
	for (int i = 0; i < 2000; i++)
		at = mempcpy(at, (uint8_t[]){ EVENT_THREAD, 0 }, 2);
	memset(at, 'x', EVENT_TEXT_MAX);
	for (size_t size = at - plain + EVENT_TEXT_MAX + 1; size <= sizeof(plain); size *= 64) {
		play_forged(&playback, *state, cursor_over(plain, size), size - (at - plain),
			    cursor_over("", 0));
		assert_non_null(
			strstr(playback.remarks.lines[0].message, "more than the format allows"));
		assert_in_range(playback.fingerprints.count, 1, 4);
		ARRAY_FREE(&playback.fingerprints);
	}
}

/* play() asserts that each event keeps the rules, and the sanitizers watch the rest. */
static void forged_records_yield_only_lawful_events(void **state)
{
	static const char texts[] = "one\0two\0three";
	uint8_t plain[1024], timings[64];
	size_t accepted = 0, damaged = 0;
	uint64_t seed = 2;

	for (int round = 0; round < 1500; round++) {
		struct playback playback;
		uint8_t *at = plain;

		for (size_t i = 0; i < sizeof(timings); i++)
			timings[i] = random_below(&seed, 256);
		for (int record = 0; record < 8; record++) {
			size_t length = random_below(&seed, 60);

			*at++ = random_below(&seed, EVENT_TYPES + 1);
			for (*at++ = length; length; length--)
				*at++ = random_below(&seed, random_below(&seed, 3) ? 4 : 256);
		}
		at = mempcpy(at, texts, sizeof(texts));
		play_forged(&playback, *state, cursor_over(plain, at - plain), sizeof(texts),
			    cursor_over(timings, sizeof(timings)));
		accepted += playback.fingerprints.count - 1;
		damaged += playback.remarks.damaged;
		ARRAY_FREE(&playback.fingerprints);
	}
	assert_true(accepted > 1000 && damaged > 500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_truncation_gives_its_whole_chunks_and_a_warning),
		cmocka_unit_test(any_changed_byte_costs_its_own_chunk_alone),
		cmocka_unit_test(missing_repeated_and_stray_bytes_are_noticed),
		cmocka_unit_test(a_newer_version_is_refused_by_name),
		cmocka_unit_test(unknown_records_fields_and_constants_are_skipped),
		cmocka_unit_test(bombs_are_refused_early),
		cmocka_unit_test(forged_records_yield_only_lawful_events),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
