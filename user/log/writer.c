#include "log/writer.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/alloc.h"
#include "log/record.h"
#include "log/rules.h"

/* Large enough to compress well; small enough not to keep the ring waiting. */
#define FULL_CHUNK_BYTES (256 * KIB)
#define FULL_CHUNK_WEIGHT (64 * MIB)
#define DEFLATE_MEMORY_LEVEL 8

static_assert(FULL_CHUNK_BYTES + RECORD_MAX_BYTES +
			      STACK_MAX_DEPTH * (EVENT_TEXT_MAX + PLACE_FILE_MAX + 2) <
		      CHUNK_MAX_PART_BYTES * 3 / 4,
	      "a full chunk and one more record fit, even if deflate makes them larger");

/* The buffers are sized for the worst case. Their unused pages cost nothing. */
struct log_writer {
	FILE *out;
	int write_error;
	struct rules rules;
	uint64_t refused;
	enum event_type first_refused;
	const char *first_breach;

	uint64_t events, written_bytes;
	struct chunk_header header;
	struct record_encoder encoder;
	struct texts texts;
	z_stream deflater;
	uint8_t records[FULL_CHUNK_BYTES + RECORD_MAX_BYTES];
	uint8_t timings[CHUNK_MAX_PART_BYTES];
	uint8_t chunk[CHUNK_HEADER_BYTES + 2 * CHUNK_MAX_PART_BYTES];
};

static void begin_chunk(struct log_writer *writer)
{
	writer->header = (struct chunk_header){ .first_event = writer->events,
						.time_ns = writer->rules.time_ns };
	writer->encoder = (struct record_encoder){ .history.time_ns = writer->rules.time_ns,
						   .texts = &writer->texts,
						   .records = writer->records,
						   .timings = writer->timings };
	texts_reset(&writer->texts);
}

struct log_writer *log_writer_create(FILE *out)
{
	struct log_writer *writer = NEW(struct log_writer);

	writer->out = out;
	/* Negative window bits leave out zlib's own checksum; the chunk has one. */
	if (deflateInit2(&writer->deflater, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS,
			 DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		writer->write_error = ENOMEM;
	begin_chunk(writer);
	return writer;
}

void log_writer_destroy(struct log_writer *writer)
{
	deflateEnd(&writer->deflater);
	texts_reset(&writer->texts);
	free(writer);
}

static void write_bytes(struct log_writer *writer, const uint8_t *bytes, size_t size)
{
	if (!writer->write_error &&
	    (fwrite(bytes, size, 1, writer->out) != 1 || fflush(writer->out)))
		writer->write_error = errno;
	writer->written_bytes += size;
}

static void pack(struct log_writer *writer, uint8_t *body)
{
	z_stream *stream = &writer->deflater;

	deflateReset(stream);
	stream->next_out = body;
	stream->avail_out = CHUNK_MAX_PART_BYTES;
	stream->next_in = writer->records;
	stream->avail_in = writer->header.record_bytes = writer->encoder.records - writer->records;
	deflate(stream, Z_NO_FLUSH);
	stream->next_in = (uint8_t *)writer->texts.stored;
	stream->avail_in = writer->header.text_bytes = writer->texts.stored_bytes;
	deflate(stream, Z_FINISH);
	writer->header.packed_bytes = stream->total_out;
}

/* Pads them with zeros if the chunk would otherwise be too small for its weight. */
static void append_timings(struct log_writer *writer, uint8_t *body)
{
	struct chunk_header *header = &writer->header;
	size_t used = writer->encoder.timings - writer->timings;
	size_t weight = writer->encoder.history.weight + header->record_bytes + header->text_bytes;
	size_t least_body = weight / CHUNK_WEIGHT_PER_BYTE + 1;

	header->timing_bytes = MAX(header->packed_bytes + used, least_body) - header->packed_bytes;
	memset(mempcpy(body + header->packed_bytes, writer->timings, used), 0,
	       header->timing_bytes - used);
}

int log_writer_flush(struct log_writer *writer)
{
	struct chunk_header *header = &writer->header;
	uint8_t *body = writer->chunk + CHUNK_HEADER_BYTES;

	if (writer->write_error || writer->events == header->first_event)
		return writer->write_error;
	if (!header->first_event) {
		log_header_encode(writer->chunk);
		write_bytes(writer, writer->chunk, LOG_HEADER_BYTES);
	}
	pack(writer, body);
	append_timings(writer, body);
	header->body_checksum = crc32(0, body, chunk_body_bytes(header));
	chunk_header_encode(header, writer->chunk);
	write_bytes(writer, writer->chunk, CHUNK_HEADER_BYTES + chunk_body_bytes(header));
	begin_chunk(writer);
	return writer->write_error;
}

struct log_position log_writer_position(const struct log_writer *writer)
{
	return (struct log_position){ writer->written_bytes, writer->header.first_event };
}

size_t log_writer_waiting_bytes(const struct log_writer *writer)
{
	return (writer->encoder.records - writer->records) +
	       (writer->encoder.timings - writer->timings) + writer->texts.stored_bytes;
}

static bool chunk_is_full(const struct log_writer *writer)
{
	return log_writer_waiting_bytes(writer) >= FULL_CHUNK_BYTES ||
	       writer->encoder.history.weight >= FULL_CHUNK_WEIGHT ||
	       writer->texts.count + RECORD_MAX_TEXTS > CHUNK_MAX_TEXTS;
}

static bool ends_chunk(enum event_type type)
{
	return type == EVENT_START || type == EVENT_READY || type == EVENT_TICK ||
	       type == EVENT_END;
}

int log_writer_add(struct log_writer *writer, const struct event *event)
{
	if (writer->write_error)
		return writer->write_error;

	const char *breach = rules_check(&writer->rules, event);

	if (breach) {
		if (!writer->refused++) {
			writer->first_refused = event->type;
			writer->first_breach = breach;
		}
		return 0;
	}
	record_encode(&writer->encoder, event);
	writer->events++;
	return ends_chunk(event->type) || chunk_is_full(writer) ? log_writer_flush(writer) : 0;
}

int log_writer_check_complete(const struct log_writer *writer, struct error *error)
{
	if (!writer->refused)
		return 0;
	return error_set(error,
			 "the log lacks %" PRIu64
			 " malformed event%s, the first of type %u with %s; "
			 "please report this bug",
			 writer->refused, writer->refused == 1 ? "" : "s", writer->first_refused,
			 writer->first_breach);
}
