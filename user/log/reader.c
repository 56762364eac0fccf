#include "log/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/alloc.h"
#include "log/record.h"
#include "log/rules.h"

enum chunk_state {
	CHUNK_WHOLE,
	CHUNK_CUT_OFF,
	CHUNK_DAMAGED,
};

struct log_reader {
	struct input *input;
	const struct event_sink *sink;
	struct remarks *remarks;
	struct rules rules;
	bool stopped;
	uint64_t next_event;
	uint64_t unknown_events;

	struct chunk_header header;
	struct record_decoder decoder;
	struct texts texts;
	z_stream inflater;
	uint8_t unpacked[CHUNK_MAX_PART_BYTES];
};

static double seconds(uint64_t time_ns)
{
	return (double)time_ns / NS_PER_SECOND;
}

static void note_damage(struct log_reader *reader, uint64_t offset, const char *what)
{
	reader->remarks->damaged = true;
	remarks_add(reader->remarks, "%s is damaged at byte %" PRIu64 ", after %.3fs: %s",
		    reader->input->name, offset, seconds(reader->rules.time_ns), what);
}

/* Examines the input's next bytes as a chunk; *@skip is how far to move on if they are none. */
static enum chunk_state examine(struct log_reader *reader, size_t *skip)
{
	struct cursor bytes = input_peek(reader->input, CHUNK_HEADER_BYTES);

	*skip = 1;
	if (!chunk_header_decode(&reader->header, bytes))
		return cursor_left(&bytes) < CHUNK_HEADER_BYTES ? CHUNK_CUT_OFF : CHUNK_DAMAGED;

	size_t body_bytes = chunk_body_bytes(&reader->header);

	bytes = input_peek(reader->input, CHUNK_HEADER_BYTES + body_bytes);
	if (cursor_left(&bytes) < CHUNK_HEADER_BYTES + body_bytes)
		return CHUNK_CUT_OFF;
	/* Looking inside a bad body for the next chunk could take quadratic time. */
	*skip = CHUNK_HEADER_BYTES + body_bytes;
	return crc32(0, bytes.at + CHUNK_HEADER_BYTES, body_bytes) == reader->header.body_checksum
		       ? CHUNK_WHOLE
		       : CHUNK_DAMAGED;
}

/* Moves to the next whole chunk. If there is none, says what stood in its place. */
static enum chunk_state find_chunk(struct log_reader *reader)
{
	size_t skip;
	enum chunk_state first = examine(reader, &skip);

	for (enum chunk_state state = first; state != CHUNK_WHOLE; state = examine(reader, &skip)) {
		struct cursor rest = input_peek(reader->input, 1);

		if (!cursor_left(&rest))
			return first;
		input_consume(reader->input, skip);
	}
	return CHUNK_WHOLE;
}

static bool unpack(struct log_reader *reader, struct cursor body)
{
	const struct chunk_header *header = &reader->header;
	struct cursor packed = cursor_take(&body, header->packed_bytes);
	struct cursor plain =
		cursor_over(reader->unpacked, header->record_bytes + header->text_bytes);
	z_stream *stream = &reader->inflater;

	inflateReset(stream);
	stream->next_in = (uint8_t *)packed.at;
	stream->avail_in = cursor_left(&packed);
	stream->next_out = reader->unpacked;
	stream->avail_out = cursor_left(&plain);
	if (inflate(stream, Z_FINISH) != Z_STREAM_END || stream->avail_out)
		return false;
	reader->decoder.history = (struct record_history){ .time_ns = header->time_ns,
							   .weight = cursor_left(&plain) };
	reader->decoder.texts = &reader->texts;
	reader->decoder.records = cursor_take(&plain, header->record_bytes);
	reader->decoder.timings = body;
	return texts_load(&reader->texts, plain);
}

/* Tells the sink, so that the report itself admits what it lacks. */
static void send_loss(struct log_reader *reader, uint64_t count)
{
	const struct event loss = { .type = EVENT_LOSS,
				    .time_ns = reader->rules.time_ns,
				    .loss = { .cause = LOSS_LOG_DAMAGED, .count = count } };

	if (reader->rules.page_size && !reader->rules.ended && !reader->stopped)
		reader->stopped = !event_send(reader->sink, &loss);
}

/* Returns the first thing that was wrong, or NULL. */
static const char *send_events(struct log_reader *reader, struct cursor body)
{
	uint64_t most_weight = CHUNK_WEIGHT_PER_BYTE * cursor_left(&body);
	const char *first_breach = NULL;
	struct event event;

	if (reader->header.record_bytes + reader->header.text_bytes > most_weight)
		return "a chunk that unpacks to more than the format allows";
	if (!unpack(reader, body))
		return "a chunk that cannot be unpacked";
	for (; cursor_left(&reader->decoder.records) && !reader->stopped; reader->next_event++) {
		if (!record_decode(&reader->decoder, &event))
			return "a malformed record";
		if (reader->decoder.history.weight > most_weight)
			return "a chunk that unpacks to more than the format allows";

		const char *breach = rules_check(&reader->rules, &event);

		if (!breach) {
			reader->stopped = !event_send(reader->sink, &event);
		} else if (breach == rules_unknown_constant) {
			reader->unknown_events++;
		} else {
			first_breach = first_breach ?: breach;
			send_loss(reader, 1);
		}
	}
	return first_breach;
}

static void note_gap(struct log_reader *reader, uint64_t offset)
{
	const struct chunk_header *header = &reader->header;
	struct error what;

	if (header->first_event > reader->next_event)
		error_set(&what,
			  "%" PRIu64 " events up to %.3fs are lost, and later figures lack them",
			  header->first_event - reader->next_event, seconds(header->time_ns));
	else
		error_set(&what, "stray or repeated bytes were skipped");
	note_damage(reader, offset, what.message);
}

/* @offset is where the chunk should have been. */
static void read_chunk(struct log_reader *reader, uint64_t offset)
{
	struct input *input = reader->input;
	size_t body_bytes = chunk_body_bytes(&reader->header);
	struct cursor bytes = input_peek(input, CHUNK_HEADER_BYTES + body_bytes);

	if (input->consumed != offset || reader->header.first_event != reader->next_event)
		note_gap(reader, offset);
	if (reader->header.first_event > reader->next_event)
		send_loss(reader, reader->header.first_event - reader->next_event);
	if (reader->header.first_event >= reader->next_event) {
		reader->next_event = reader->header.first_event;
		cursor_take(&bytes, CHUNK_HEADER_BYTES);

		const char *breach = send_events(reader, cursor_take(&bytes, body_bytes));

		if (breach)
			note_damage(reader, input->consumed, breach);
	}
	input_consume(input, CHUNK_HEADER_BYTES + body_bytes);
}

static void read_chunks(struct log_reader *reader)
{
	struct input *input = reader->input;

	while (!reader->stopped && !reader->rules.ended) {
		uint64_t offset = input->consumed;
		enum chunk_state state = find_chunk(reader);

		if (state == CHUNK_DAMAGED)
			note_damage(reader, offset, "nothing after that can be read");
		if (state == CHUNK_CUT_OFF && !input->read_error)
			remarks_add(reader->remarks,
				    "%s is cut off after %.3fs: its recording was killed, or still "
				    "runs",
				    input->name, seconds(reader->rules.time_ns));
		if (state != CHUNK_WHOLE)
			return;
		read_chunk(reader, offset);
		if (!reader->rules.page_size)
			return;
	}
	if (reader->stopped)
		return;

	struct cursor rest = input_peek(input, 1);

	if (cursor_left(&rest))
		remarks_add(reader->remarks,
			    "%s goes on after its log ends at byte %" PRIu64
			    "; the rest is ignored",
			    input->name, input->consumed);
}

static int read_header(struct input *input, struct error *error)
{
	struct cursor bytes = input_peek(input, LOG_HEADER_BYTES);

	cursor_take(&bytes, LOG_MAGIC_BYTES);

	uint64_t version = cursor_little_endian(&bytes, 4);

	if (bytes.failed)
		return error_set(error, "%s is cut off before its first event", input->name);
	if (version > LOG_VERSION)
		return error_set(error,
				 "%s has log format %" PRIu64 ", and this vmbpf reads up to %d; "
				 "use a newer vmbpf",
				 input->name, version, LOG_VERSION);
	if (!version)
		return error_set(error, "%s is damaged: its header has no version", input->name);
	input_consume(input, LOG_HEADER_BYTES);
	return 0;
}

bool log_recognise(struct input *input)
{
	struct cursor head = input_peek(input, LOG_MAGIC_BYTES);

	return log_has_magic(head.at, cursor_left(&head));
}

int log_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
	     struct error *error)
{
	if (read_header(input, error))
		return -1;

	struct log_reader *reader = NEW(struct log_reader);
	int status = 0;

	reader->input = input;
	reader->sink = sink;
	reader->remarks = remarks;
	if (inflateInit2(&reader->inflater, -MAX_WBITS) == Z_OK)
		read_chunks(reader);
	if (reader->unknown_events)
		remarks_add(remarks,
			    "%s holds %" PRIu64
			    " events that need a newer vmbpf; they were skipped",
			    input->name, reader->unknown_events);
	if (!reader->rules.page_size)
		status = error_set(error, "%s is %s its first event, so nothing can be replayed",
				   input->name, remarks->damaged ? "damaged in" : "cut off before");
	inflateEnd(&reader->inflater);
	texts_reset(&reader->texts);
	free(reader);
	return status;
}
