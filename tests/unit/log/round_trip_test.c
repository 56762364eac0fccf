/* What the writer takes, the reader gives back exactly, and from few bytes. */
#include "unit.h"

#include "log/framing.h"
#include "log/recording.h"
#include "log/rules.h"
#include "log/sample_events.h"
#include "log/workloads.h"

#define NAMES 6000

/* Writes events, and remembers those that keep the rules. */
struct trial {
	struct recording recording;
	struct rules rules;
	ARRAY(uint64_t) expected;
	size_t refused;
};

static bool offer(void *context, const struct event *event)
{
	struct trial *trial = context;

	if (rules_check(&trial->rules, event))
		trial->refused++;
	else
		ARRAY_PUSH(&trial->expected, fingerprint(event));
	recording_add(&trial->recording, event);
	return true;
}

static void begin(struct trial *trial)
{
	*trial = (struct trial){ 0 };
	recording_begin(&trial->recording);
	offer(trial, &sample_events[0]);
}

/* Returns the size of the log. */
static size_t read_back(struct trial *trial)
{
	struct event end;
	struct playback playback;
	struct error error;

	memset(&end, 0, sizeof(end));
	end.type = EVENT_END;
	end.time_ns = trial->rules.time_ns;
	offer(trial, &end);
	assert_int_equal(log_writer_check_complete(trial->recording.writer, &error),
			 trial->refused ? -1 : 0);
	recording_end(&trial->recording);
	play(&playback, trial->recording.bytes, trial->recording.size);
	assert_int_equal(playback.remarks.count, 0);
	assert_int_equal(playback.fingerprints.count, trial->expected.count);
	for (size_t i = 0; i < trial->expected.count; i++)
		assert_int_equal(playback.fingerprints.items[i], trial->expected.items[i]);
	ARRAY_FREE(&playback.fingerprints);
	ARRAY_FREE(&trial->expected);
	free(trial->recording.bytes);
	return trial->recording.size;
}

static uint64_t any_width(uint64_t *seed)
{
	uint64_t bits = random_below(seed, UINT64_MAX);

	return random_below(seed, 4) ? bits >> random_below(seed, 64) : -(bits % 3);
}

/* Changes only bytes that the sample uses, so that padding stays 0 and a bool stays one. */
static void scramble_body(struct event *event, uint64_t *seed)
{
	uint8_t *bytes = (uint8_t *)event;

	for (size_t i = offsetof(struct event, start); i < sizeof(*event); i++)
		if (bytes[i] && !random_below(seed, 6))
			bytes[i] = bytes[i] == 1 ? 0 : random_below(seed, 256);
}

static void invent_vmas(struct vmas_event *event, struct vma_info *vmas, char names[NAMES][16],
			uint64_t *seed)
{
	uint64_t address = event->start = any_width(seed) >> 14 << 12;

	event->cause = random_below(seed, CAUSE_AUDIT + 1);
	event->count = random_below(seed, random_below(seed, 8) ? 4 : VMAS_EVENT_MAX + 1);
	event->vmas = vmas;
	for (uint32_t i = 0; i < event->count; i++) {
		vmas[i].start = address += 4096 * random_below(seed, 2);
		vmas[i].end = address += 4096 * (1 + (any_width(seed) >> 24));
		vmas[i].offset = any_width(seed);
		vmas[i].flags = any_width(seed);
		vmas[i].device = any_width(seed);
		vmas[i].inode = any_width(seed);
		vmas[i].name = names[random_below(seed, NAMES)];
	}
	event->end = address + 4096 * random_below(seed, 2);
}

static void invent_body(struct event *event, char names[NAMES][16], uint64_t *seed)
{
	static struct vma_info vmas[VMAS_EVENT_MAX];
	static const char *frames[STACK_MAX_DEPTH];

	switch (event->type) {
	case EVENT_VMAS:
		invent_vmas(&event->vmas, vmas, names, seed);
		break;
	case EVENT_STACK:
		event->stack_definition.id = random_below(seed, STACK_MAX_ID + 1);
		event->stack_definition.depth = random_below(seed, STACK_MAX_DEPTH + 1);
		event->stack_definition.frames = frames;
		for (uint32_t i = 0; i < event->stack_definition.depth; i++)
			frames[i] = names[random_below(seed, NAMES)];
		break;
	case EVENT_DESCRIPTOR:
		event->descriptor.fd = (int32_t)any_width(seed);
		event->descriptor.name = names[random_below(seed, NAMES)];
		break;
	case EVENT_BLOCK:
		event->block.sector = any_width(seed);
		event->block.device_ns = any_width(seed);
		break;
	case EVENT_PAGES:
		if (event->pages.state == PAGES_LISTED)
			event->pages.swapped[random_below(seed, WINDOW_WORDS)] = any_width(seed);
		break;
	default:
		if (!has_texts(*event)) /* whose pointers would break */
			scramble_body(event, seed);
	}
}

static void random_streams_come_back_exactly(void **state)
{
	static char names[NAMES][16];
	uint64_t seed = 1;
	struct trial trial;

	(void)state;
	for (int i = 1; i < NAMES; i++)
		snprintf(names[i], sizeof(names[i]), "n%d", i);
	begin(&trial);
	for (int i = 0; i < 40000; i++) {
		struct event event;

		memcpy(&event, &sample_events[1 + random_below(&seed, sample_event_count - 2)],
		       sizeof(event));
		/* Without ticks, chunks fill up. */
		if (i > 2000 && (event.type == EVENT_TICK || event.type == EVENT_READY))
			continue;
		event.time_ns = trial.rules.time_ns + (any_width(&seed) >> 20);
		event.tid = random_below(&seed, 2) ? event.tid : any_width(&seed);
		event.pid = random_below(&seed, 2) ? event.pid : any_width(&seed);
		event.cpu = any_width(&seed);
		event.stack = random_below(&seed, 3);
		event.stack_weight = random_below(&seed, 3);
		invent_body(&event, names, &seed);
		offer(&trial, &event);
	}
	assert_in_range(trial.refused, 100, 8000);
	read_back(&trial);
}

static void the_largest_records_come_back_from_a_padded_log(void **state)
{
	static char names[STACK_MAX_DEPTH][EVENT_TEXT_MAX + 1];
	const char *frames[STACK_MAX_DEPTH];
	struct event event;
	struct trial trial;

	(void)state;
	for (int i = 0; i < STACK_MAX_DEPTH; i++)
		frames[i] = memset(names[i], 1 + i, EVENT_TEXT_MAX);
	memset(&event, 0, sizeof(event));
	event.type = EVENT_STACK;
	event.stack_definition.depth = STACK_MAX_DEPTH;
	event.stack_definition.frames = frames;
	begin(&trial);
	for (event.stack_definition.id = 1; event.stack_definition.id <= 4;
	     event.stack_definition.id++)
		offer(&trial, &event);
	assert_int_equal(trial.refused, 0);
	assert_true(read_back(&trial) > 4 * sizeof(names) / CHUNK_WEIGHT_PER_BYTE);
}

static bool record(void *recording, const struct event *event)
{
	recording_add(recording, event);
	return true;
}

static void busy_programs_keep_to_their_budgets(void **state)
{
	static const struct {
		workload *run;
		size_t bytes_per_step;
	} budgets[] = { { sequential_faults, 3 },
			{ faults_on_two_threads, 3 },
			{ cached_preads, 5 },
			{ mapping_loop, 6 },
			{ scattered_protections, 12 } };
	const unsigned steps = 30000;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(budgets); i++) {
		struct recording recording;

		recording_begin(&recording);
		recording_add(&recording, &sample_events[0]);
		budgets[i].run(&(struct event_sink){ record, &recording }, steps);
		recording_end(&recording);
		assert_in_range(recording.size, steps, steps * budgets[i].bytes_per_step);
		free(recording.bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_streams_come_back_exactly),
		cmocka_unit_test(the_largest_records_come_back_from_a_padded_log),
		cmocka_unit_test(busy_programs_keep_to_their_budgets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
