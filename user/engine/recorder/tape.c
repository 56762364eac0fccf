#include "engine/recorder/tape.h"

#include <string.h>

#include "log/framing.h"

void tape_add(struct tape *tape, const struct kept_segment *segment)
{
	ARRAY_PUSH(&tape->segments, *segment);
	tape->bytes += segment->size;
}

void tape_trim(struct tape *tape, uint64_t since_ns, uint64_t bytes)
{
	struct kept_segment *kept = tape->segments.items;
	size_t dropped = 0;

	for (; dropped + 1 < tape->segments.count &&
	       (tape->bytes > bytes || kept[dropped + 1].start_ns <= since_ns);
	     dropped++) {
		tape->bytes -= kept[dropped].size;
		free(kept[dropped].bytes);
	}
	tape->segments.count -= dropped;
	if (dropped)
		memmove(kept, kept + dropped, tape->segments.count * sizeof(*kept));
}

/* Chunks depend on nothing before them but the count of events, so they can be moved. */
static void write_renumbered(FILE *out, struct cursor chunks, uint64_t added_events)
{
	uint8_t encoded[CHUNK_HEADER_BYTES];

	for (struct chunk_header header; chunk_header_decode(&header, chunks);) {
		cursor_take(&chunks, CHUNK_HEADER_BYTES);

		struct cursor body = cursor_take(&chunks, chunk_body_bytes(&header));

		header.first_event += added_events;
		chunk_header_encode(&header, encoded);
		fwrite(encoded, 1, sizeof(encoded), out);
		fwrite(body.at, 1, cursor_left(&body), out);
	}
}

void tape_write(const struct tape *tape, FILE *out)
{
	const struct kept_segment *oldest = tape->segments.items;
	const struct kept_segment *newest = &oldest[tape->segments.count - 1];
	uint64_t events = oldest->head.events;

	fwrite(oldest->bytes, 1, oldest->head.bytes, out);
	ARRAY_FOR_EACH(segment, &tape->segments) {
		size_t end = segment == newest ? segment->size : segment->tail.bytes;

		write_renumbered(out,
				 cursor_over((const uint8_t *)segment->bytes + segment->head.bytes,
					     end - segment->head.bytes),
				 events - segment->head.events);
		events += segment->tail.events - segment->head.events;
	}
}

void tape_clear(struct tape *tape)
{
	ARRAY_FOR_EACH(segment, &tape->segments)
		free(segment->bytes);
	ARRAY_FREE(&tape->segments);
	tape->bytes = 0;
}
