#include "log/record.h"

#include "log/call_fields.h"
#include "log/fields.h"
#include "log/snapshot_fields.h"

/* The events that have too few fields to need a function each. */
static void code_small_body(struct coder *coder, struct event *event)
{
	switch (event->type) {
	case EVENT_TICK:
		CODE(step, event->tick.number);
		break;
	case EVENT_END:
		CODE(value, event->end.reason);
		break;
	case EVENT_LOSS:
		CODE(value, event->loss.kind);
		CODE(value, event->loss.cause);
		CODE(value, event->loss.count);
		break;
	case EVENT_UNAVAILABLE:
		CODE(value, event->unavailable.source);
		CODE(text, event->unavailable.reason);
		break;
	case EVENT_MODULE:
		CODE(text, event->module.path);
		CODE(text, event->module.build_id);
		break;
	case EVENT_EXEC:
		CODE(text, event->exec.comm);
		break;
	case EVENT_EXIT:
		CODE(value, event->exit.status);
		CODE(flag, event->exit.oom_killed);
		CODE(flag, event->exit.moved_away);
		break;
	case EVENT_PLACEMENT:
		CODE(value, event->placement.inner_pid);
		CODE(text, event->placement.cgroup);
		break;
	case EVENT_THREAD:
		CODE(text, event->thread.comm);
		break;
	case EVENT_FAULT_TOTALS:
		CODE(step, event->fault_totals.minor);
		CODE(step, event->fault_totals.major);
		break;
	case EVENT_RSS_CHECK:
		CODE(address, event->rss_check.unexplained_bytes);
		break;
	case EVENT_DESCRIPTORS_CLOSED:
		CODE(value, event->descriptors_closed.first);
		CODE(value, event->descriptors_closed.last);
		break;
	case EVENT_ALLOCATIONS:
		CODE(value, event->allocations.allocated_pages);
		CODE(value, event->allocations.freed_pages);
		break;
	case EVENT_CAPACITY:
		CODE(value, event->capacity.capacity);
		break;
	default:
		code_snapshot_body(coder, event);
	}
}

static void code_large_body(struct coder *coder, struct event *event, const struct surroundings *in)
{
	switch (event->type) {
	case EVENT_START:
		return code_start(coder, &event->start);
	case EVENT_STACK:
		return code_stack(coder, &event->stack_definition, in->frames);
	case EVENT_PROCESS:
		return code_process(coder, &event->process);
	case EVENT_CGROUP:
		return code_cgroup(coder, &event->cgroup);
	case EVENT_CREATOR:
		return code_creator(coder, &event->creator);
	case EVENT_RESIDENT_SIZE:
		return code_resident_size(coder, &event->resident_size);
	case EVENT_DESCRIPTOR:
		return code_descriptor(coder, &event->descriptor);
	case EVENT_BLOCK:
		return code_block(coder, &event->block);
	case EVENT_MISSED_IO:
		return code_missed_io(coder, &event->missed_io);
	case EVENT_DEVICE:
		return code_device(coder, &event->device);
	case EVENT_DEVICE_COUNTS:
		return code_device_counts(coder, &event->device_counts);
	case EVENT_INTERFACE:
		return code_interface(coder, &event->interface);
	case EVENT_FUNCTION:
		return code_function(coder, &event->function);
	case EVENT_TAG:
		return code_tag(coder, &event->tag);
	case EVENT_FUNCTION_PROFILE:
		return code_function_profile(coder, &event->function_profile);
	default:
		return code_small_body(coder, event);
	}
}

/* Works on a copy, so that the caller's coder can stay in registers. */
__attribute__((noinline)) static struct coder
code_rare_body(struct coder coder, struct event *event, struct surroundings in)
{
	code_large_body(&coder, event, &in);
	return coder;
}

/* The events that come in floods. */
static void code_body(struct coder *coder, struct event *event, const struct surroundings *in)
{
	switch (event->type) {
	case EVENT_MAP_CALL:
		return code_map_call(coder, &event->map_call, in->lane);
	case EVENT_VMAS:
		return code_vmas(coder, &event->vmas, in);
	case EVENT_PAGES:
		return code_pages(coder, &event->pages, in->lane);
	case EVENT_FAULT:
		return code_fault(coder, &event->fault, in->lane);
	case EVENT_IO_CALL:
		return code_io_call(coder, &event->io_call);
	case EVENT_FUNCTION_ENTRY:
		return code_function_entry(coder, &event->function_entry);
	case EVENT_FUNCTION_EXIT:
		return code_function_exit(coder, &event->function_exit);
	default:
		*coder = code_rare_body(*coder, event, *in);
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
					  .frames = decoder->frames });
	decoder->timings.at = coder.timings_in.at;
	return !decoder->records.failed && !coder.fields_in.failed && !coder.timings_in.failed;
}
