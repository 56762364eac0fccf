/* The header of a log and of its chunks, and their limits. docs/reference/log-format.md specifies
 * them. */
#pragma once

#include "base/cursor.h"
#include "base/macros.h"

#define LOG_VERSION 1
#define LOG_MAGIC_BYTES 8
#define LOG_HEADER_BYTES 12
#define CHUNK_HEADER_BYTES 44

/* Of each part of a chunk, packed or not. */
#define CHUNK_MAX_PART_BYTES (2 * MIB)
#define CHUNK_MAX_TEXTS 4096

/*
 * A few bytes can repeat a record or a long name any number of times. So that a small file cannot
 * cost much, each byte of a chunk pays for only so much weight.
 */
#define CHUNK_WEIGHT_PER_BYTE 256
#define WEIGHT_OF_RECORD 128
#define WEIGHT_OF_TEXT 32 /* each time it is used, on top of its length */

struct chunk_header {
	uint64_t first_event; /* how many the log holds before this chunk */
	uint64_t time_ns;     /* of the event before it */
	/* The body: these two are deflated together into packed_bytes, and the timings follow. */
	uint32_t record_bytes, text_bytes;
	uint32_t packed_bytes, timing_bytes;
	uint32_t body_checksum;
};

void log_header_encode(uint8_t bytes[LOG_HEADER_BYTES]);
bool log_has_magic(const uint8_t *head, size_t size);

void chunk_header_encode(const struct chunk_header *header, uint8_t bytes[CHUNK_HEADER_BYTES]);
/* False unless @bytes starts with an intact header that keeps to the limits. */
bool chunk_header_decode(struct chunk_header *header, struct cursor bytes);

static inline size_t chunk_body_bytes(const struct chunk_header *header)
{
	return (size_t)header->packed_bytes + header->timing_bytes;
}
