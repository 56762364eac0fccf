#include "recorder/history.h"

#include <string.h>

#include "log/framing.h"

void history_add(struct history *history, const struct kept_segment *segment)
{
	ARRAY_PUSH(&history->segments, *segment);
	history->bytes += segment->size;
}

void history_trim(struct history *history, uint64_t since_ns, uint64_t bytes)
{
	struct kept_segment *kept = history->segments.items;
	size_t dropped = 0;

	for (; dropped + 1 < history->segments.count &&
	       (history->bytes > bytes || kept[dropped + 1].start_ns <= since_ns);
	     dropped++) {
		history->bytes -= kept[dropped].size;
		free(kept[dropped].bytes);
	}
	history->segments.count -= dropped;
	if (dropped)
		memmove(kept, kept + dropped, history->segments.count * sizeof(*kept));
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

void history_write(const struct history *history, FILE *out)
{
	const struct kept_segment *oldest = history->segments.items;
	const struct kept_segment *newest = &oldest[history->segments.count - 1];
	uint64_t events = oldest->head.events;

	fwrite(oldest->bytes, 1, oldest->head.bytes, out);
	ARRAY_FOR_EACH(segment, &history->segments) {
		size_t end = segment == newest ? segment->size : segment->tail.bytes;

		write_renumbered(out,
				 cursor_over((const uint8_t *)segment->bytes + segment->head.bytes,
					     end - segment->head.bytes),
				 events - segment->head.events);
		events += segment->tail.events - segment->head.events;
	}
}

void history_clear(struct history *history)
{
	ARRAY_FOR_EACH(segment, &history->segments)
		free(segment->bytes);
	ARRAY_FREE(&history->segments);
	history->bytes = 0;
}
