/*
 * The records of a log, behind right checksums. The input is a series of chunks, each three 16-bit
 * sizes and then the records, texts and timings, none of them packed.
 */
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "harness.h"
#include "log/framing.h"

#define SIZES_BYTES 6
#define STORED_BLOCK_BYTES 5
#define STORED_BLOCK_MAX 0xffff

static uint32_t take_size(struct cursor *sizes, size_t *left)
{
	size_t size = cursor_little_endian(sizes, 2);

	size = MIN(size, *left);
	*left -= size;
	return size;
}

static uint64_t count_records(struct cursor records)
{
	uint64_t count = 0;

	for (; cursor_left(&records) && !records.failed; count++) {
		cursor_varint(&records);
		cursor_take(&records, cursor_varint(&records));
	}
	return count;
}

/* Returns the end of what it wrote. @events counts those in the chunks so far. */
static uint8_t *wrap_chunk(struct cursor *input, uint8_t *chunk, uint64_t *events)
{
	struct cursor sizes = cursor_take(input, SIZES_BYTES);
	size_t left = MIN(cursor_left(input), STORED_BLOCK_MAX);
	struct chunk_header header = { .first_event = *events,
				       .time_ns = *events * NS_PER_SECOND,
				       .record_bytes = take_size(&sizes, &left) };
	uint8_t *body = chunk + CHUNK_HEADER_BYTES;

	header.text_bytes = take_size(&sizes, &left);
	header.timing_bytes = take_size(&sizes, &left);

	uint32_t plain = header.record_bytes + header.text_bytes;
	uint32_t total = plain + header.timing_bytes;
	/* The one and last block of a deflate stream, which holds its bytes as they are. */
	const uint8_t stored[STORED_BLOCK_BYTES] = { 1, plain, plain >> 8, ~plain, ~plain >> 8 };

	*events += count_records(cursor_over(input->at, header.record_bytes));
	header.packed_bytes = sizeof(stored) + plain;
	memcpy(mempcpy(body, stored, sizeof(stored)), cursor_take(input, total).at, total);
	header.body_checksum = crc32(0, body, chunk_body_bytes(&header));
	chunk_header_encode(&header, chunk);
	return body + chunk_body_bytes(&header);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t most_chunks = size / SIZES_BYTES;
	AUTO_FREE uint8_t *log = xcalloc(
		LOG_HEADER_BYTES + size + most_chunks * (CHUNK_HEADER_BYTES + STORED_BLOCK_BYTES),
		1);
	struct cursor input = cursor_over(data, size);
	uint8_t *end = log + LOG_HEADER_BYTES;
	uint64_t events = 0;

	log_header_encode(log);
	while (cursor_left(&input) >= SIZES_BYTES)
		end = wrap_chunk(&input, end, &events);
	fuzz_replay(log, end - log);
	return 0;
}
