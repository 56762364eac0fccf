#include "engine/recorder/recorder.h"

#include "base/cleanup.h"
#include "engine/recorder/segment.h"
#include "engine/recorder/tape.h"
#include "engine/recorder/triggers.h"

/* History is forgotten a segment at a time, and each costs a copy of the state. */
#define SEGMENTS_IN_TIME 4
#define SEGMENTS_IN_SIZE 8

struct recorder {
	const struct model *model;
	struct recorder_output output;
	bool flight;
	uint64_t keep_ns, keep_bytes, segment_bytes;

	struct segment segment;
	FILE *memory; /* a flight recorder's segment is written here, and so into the next */
	struct kept_segment current;
	struct tape tape;
	struct triggers triggers;

	int status;
	struct error error;
};

uint64_t recorder_kept_bytes(const struct recorder_options *options)
{
	return recorder_is_flight(options) ? options->keep_bytes ?: RECORDER_DEFAULT_KEPT_BYTES : 0;
}

static void begin_segment(struct recorder *recorder)
{
	if (recorder->flight) {
		recorder->memory =
			open_memstream(&recorder->current.bytes, &recorder->current.size);
		if (!recorder->memory)
			abort(); /* as base/alloc.h does for lack of memory */
	}
	segment_begin(&recorder->segment, recorder->model, recorder->segment.time_ns,
		      recorder->memory ?: recorder->output.stream);
}

static void keep_segment(struct recorder *recorder, struct log_position tail)
{
	const struct segment *segment = &recorder->segment;

	fclose(recorder->memory);
	recorder->memory = NULL;
	recorder->current.start_ns = segment->start_ns;
	recorder->current.head = segment->ready ? segment->head : tail;
	recorder->current.tail = tail;
	tape_add(&recorder->tape, &recorder->current);
	tape_trim(&recorder->tape,
		  recorder->keep_ns && segment->time_ns > recorder->keep_ns
			  ? segment->time_ns - recorder->keep_ns
			  : 0,
		  recorder->keep_bytes);
}

static void end_segment(struct recorder *recorder, enum end_reason reason)
{
	const struct recorder_output *output = &recorder->output;
	struct log_position tail = segment_end(&recorder->segment, reason);
	AUTO_FREE char *why = recorder->triggers.fired ? triggers_take(&recorder->triggers) : NULL;

	if (segment_clear(&recorder->segment, &recorder->error))
		recorder->status = -1;
	if (!recorder->flight) {
		output->end_log(output->context, "");
		return;
	}
	keep_segment(recorder, tail);
	if (why) {
		tape_write(&recorder->tape, output->stream);
		output->end_log(output->context, why);
	}
}

static void cut(struct recorder *recorder)
{
	end_segment(recorder, END_CONTINUED);
	begin_segment(recorder);
}

struct recorder *recorder_create(const struct recorder_options *options, const struct model *model,
				 const struct recorder_output *output)
{
	struct recorder *recorder = NEW(struct recorder);

	recorder->model = model;
	recorder->output = *output;
	recorder->flight = recorder_is_flight(options);
	recorder->keep_ns = options->keep_ns;
	recorder->keep_bytes = recorder_kept_bytes(options);
	recorder->segment_bytes = options->rotate_bytes ?: recorder->keep_bytes / SEGMENTS_IN_SIZE;
	recorder->triggers = (struct triggers){ .model = model, .rss_bytes = options->rss_bytes };
	begin_segment(recorder);
	return recorder;
}

int recorder_destroy(struct recorder *recorder, struct error *error)
{
	if (recorder->segment.writer)
		end_segment(recorder, END_OUTPUT_FAILED);

	int status = recorder->status;

	if (status)
		*error = recorder->error;
	tape_clear(&recorder->tape);
	triggers_clear(&recorder->triggers);
	free(recorder);
	return status;
}

static bool is_due(const struct recorder *recorder)
{
	const struct segment *segment = &recorder->segment;

	return segment->ready &&
	       (recorder->triggers.fired ||
		(recorder->keep_ns &&
		 segment->time_ns - segment->start_ns >= recorder->keep_ns / SEGMENTS_IN_TIME));
}

void recorder_add(struct recorder *recorder, const struct event *event)
{
	if (!recorder->segment.writer)
		return;
	if (recorder->flight)
		triggers_watch(&recorder->triggers, event);
	if (event->type == EVENT_END) {
		recorder->segment.time_ns = event->time_ns;
		end_segment(recorder, event->end.reason);
		return;
	}
	if (segment_is_full(&recorder->segment, recorder->segment_bytes, event))
		cut(recorder);
	segment_add(&recorder->segment, event);
	/* A tick changes no state, and comes when the mirror has just been checked. */
	if (event->type == EVENT_TICK && is_due(recorder))
		cut(recorder);
}

void recorder_trigger(struct recorder *recorder, const char *reason)
{
	triggers_fire(&recorder->triggers, reason);
}
