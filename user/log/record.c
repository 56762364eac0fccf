#include "log/record.h"

#include "log/fields.h"

#define CODE_CASE(number, name, type, member)                                                      \
	case EVENT_##name:                                                                         \
		code_##type(&coder, &event->member, &in);                                          \
		break;

/* Works on a copy, so that the caller's coder can stay in registers. */
__attribute__((noinline)) static struct coder code_any_body(struct coder coder, struct event *event,
							    struct surroundings in)
{
	switch (event->type) {
		ALL_EVENTS(CODE_CASE, EVENT_NOTHING)
		ALL_EVENTS(EVENT_NOTHING, EVENT_CASE)
		break;
	}
	return coder;
}

/* A short cut for the events that come in floods. */
static void code_body(struct coder *coder, struct event *event, const struct surroundings *in)
{
	switch (event->type) {
	case EVENT_MAP_CALL:
		return code_map_call_event(coder, &event->map_call, in);
	case EVENT_VMAS:
		return code_vmas_event(coder, &event->vmas, in);
	case EVENT_PAGES:
		return code_pages_event(coder, &event->pages, in);
	case EVENT_FAULT:
		return code_fault_event(coder, &event->fault, in);
	case EVENT_IO_CALL:
		return code_io_call_event(coder, &event->io_call, in);
	case EVENT_FUNCTION_ENTRY:
		return code_function_entry_event(coder, &event->function_entry, in);
	case EVENT_FUNCTION_EXIT:
		return code_function_exit_event(coder, &event->function_exit, in);
	default:
		*coder = code_any_body(*coder, event, *in);
	}
}

static uint64_t code_time(struct coder *coder, uint64_t time_ns, uint64_t previous_ns)
{
	return previous_ns + code_timing(coder, time_ns - previous_ns);
}

static void code_event(struct coder *coder, struct event *event, struct surroundings in)
{
	CODE(time, event->time_ns, in.history->time_ns);
	CODE(distance, event->tid, in.history->tid);
	in.lane = &in.history->lanes[event->tid % RECORD_LANES];
	CODE(against, event->pid, in.lane->pid);
	CODE(against, event->cpu, in.lane->cpu);
	CODE(against, event->stack, 0);
	CODE(against, event->stack_weight, event->stack != 0);
	in.history->time_ns = event->time_ns;
	in.history->tid = event->tid;
	in.lane->pid = event->pid;
	in.lane->cpu = event->cpu;
	if (event->type < EVENT_TYPES) {
		coder->previous = in.lane->previous[event->type];
		code_body(coder, event, &in);
	}
	in.history->weight += WEIGHT_OF_RECORD + coder->weight;
}

/*
 * Flattening makes a copy of the frequent layouts for each direction. With the sanitizers' checks
 * in it, that takes half a minute to compile.
 */
#ifdef __SANITIZE_ADDRESS__
#define FLATTEN
#else
#define FLATTEN __attribute__((flatten))
#endif

FLATTEN void record_encode(struct record_encoder *encoder, const struct event *event)
{
	uint8_t *length_at = put_varint(encoder->records, event->type);
	uint8_t *fields = length_at + 1;
	struct coder coder;

	coder_begin(&coder, false, encoder->texts);
	coder.fields_out = fields;
	coder.timings_out = encoder->timings;
	code_event(&coder, (struct event *)event,
		   (struct surroundings){ .history = &encoder->history });

	size_t length = coder.fields_out - fields;

	/* RECORD_MAX_BYTES needs no more than a second byte. */
	if (length >= 0x80)
		memmove(fields + 1, fields, length);
	encoder->records = put_varint(length_at, length) + length;
	encoder->timings = coder.timings_out;
}

FLATTEN bool record_decode(struct record_decoder *decoder, struct event *event)
{
	uint64_t type = cursor_varint(&decoder->records);
	uint64_t length = cursor_varint(&decoder->records);
	struct coder coder;

	coder_begin(&coder, true, decoder->texts);
	coder.fields_in = cursor_take(&decoder->records, length);
	/* Not copied whole, in or out: a wide load stalls on the narrow stores before it. */
	coder.timings_in = cursor_over(decoder->timings.at, cursor_left(&decoder->timings));
	memcpy(event, &decoder->blank, sizeof(*event));
	event->type = MIN(type, EVENT_TYPES);
	code_event(&coder, event,
		   (struct surroundings){ .history = &decoder->history,
					  .vmas = decoder->vmas,
					  .frames = decoder->frames,
					  .places = decoder->places });
	decoder->timings.at = coder.timings_in.at;
	return !decoder->records.failed && !coder.fields_in.failed && !coder.timings_in.failed;
}
