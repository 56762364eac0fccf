#include "engine/recorder/segment.h"

#include <string.h>

#include "model/parts.h"
#include "model/restate.h"

/* The part of its size that a segment may leave unused. */
#define SLACK_PART 16

static bool note_defined(struct segment *segment, uint32_t stack)
{
	uint64_t *word = &segment->stacks_defined[stack / 64];
	uint64_t bit = UINT64_C(1) << stack % 64;
	bool was_defined = *word & bit;

	*word |= bit;
	return was_defined;
}

/* A long trace knows far more stacks than a segment uses, so each is defined at its first use. */
static void define_stack_of(struct segment *segment, const struct event *event)
{
	if (!event->stack || event->stack > STACK_MAX_ID || note_defined(segment, event->stack))
		return;

	struct event definition = { .type = EVENT_STACK, .time_ns = event->time_ns };

	if (model_restate_stack(segment->model, event->stack, &definition.stack_definition))
		log_writer_add(segment->writer, &definition);
}

void segment_add(struct segment *segment, const struct event *event)
{
	if (event->type == EVENT_STACK && event->stack_definition.id <= STACK_MAX_ID)
		note_defined(segment, event->stack_definition.id);
	if (event->type == EVENT_STACKS_DROPPED)
		segment->stacks_defined[event->stacks_dropped.word] &= ~event->stacks_dropped.mask;
	define_stack_of(segment, event);
	log_writer_add(segment->writer, event);
	segment->time_ns = event->time_ns;
	segment->has_snapshot |= event->type == EVENT_SNAPSHOT;
	if (event->type != EVENT_READY || segment->ready)
		return;
	segment->ready = true;
	segment->head = log_writer_position(segment->writer);
	/* The rest may be joined to an earlier segment, without this head. */
	memset(segment->stacks_defined, 0, sizeof(segment->stacks_defined));
}

static bool add_state(void *segment, const struct event *event)
{
	segment_add(segment, event);
	return true;
}

void segment_begin(struct segment *segment, const struct model *model, uint64_t time_ns, FILE *out)
{
	*segment = (struct segment){ .model = model,
				     .writer = log_writer_create(out),
				     .start_ns = time_ns };
	if (model_trace(model)->ready)
		model_restate(model, time_ns, &(struct event_sink){ add_state, segment });
}

bool segment_is_full(struct segment *segment, uint64_t bytes, const struct event *next)
{
	struct log_writer *writer = segment->writer;

	/* A read-back stays with the call or the fault that explains it. */
	if (!segment->ready || segment->has_snapshot || next->type == EVENT_VMAS ||
	    next->type == EVENT_PAGES)
		return false;
	bytes = MAX(bytes, 2 * segment->head.bytes);

	uint64_t slack = bytes / SLACK_PART;

	if (log_writer_position(writer).bytes + log_writer_waiting_bytes(writer) <
	    bytes - slack / 2)
		return false;
	log_writer_flush(writer);
	return log_writer_position(writer).bytes >= bytes - slack;
}

struct log_position segment_end(struct segment *segment, enum end_reason reason)
{
	log_writer_flush(segment->writer);

	struct log_position position = log_writer_position(segment->writer);

	segment_add(segment, &(struct event){ .type = EVENT_END,
					      .time_ns = segment->time_ns,
					      .end = { reason } });
	return position;
}

int segment_clear(struct segment *segment, struct error *error)
{
	int status = log_writer_check_complete(segment->writer, error);

	log_writer_destroy(segment->writer);
	segment->writer = NULL;
	return status;
}
