#include "log/framing.h"

#include <string.h>
#include <zlib.h>

/* As in PNG: the first byte shows that it is no text, the last two that no one treated it so. */
static const uint8_t magic[LOG_MAGIC_BYTES] = { 0x89, 'V', 'M', 'B', 'P', 'F', '\r', '\n' };

#define CHUNK_MARKER 0x4b4843f5 /* F5 and "CHK" */
#define CHECKED_HEADER_BYTES (CHUNK_HEADER_BYTES - 4)

static uint8_t *put_little_endian(uint8_t *bytes, uint64_t value, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		*bytes++ = value >> 8 * i;
	return bytes;
}

void log_header_encode(uint8_t bytes[LOG_HEADER_BYTES])
{
	put_little_endian(mempcpy(bytes, magic, sizeof(magic)), LOG_VERSION, 4);
}

bool log_has_magic(const uint8_t *head, size_t size)
{
	return size >= sizeof(magic) && memcmp(head, magic, sizeof(magic)) == 0;
}

void chunk_header_encode(const struct chunk_header *header, uint8_t bytes[CHUNK_HEADER_BYTES])
{
	uint8_t *at = put_little_endian(bytes, CHUNK_MARKER, 4);

	at = put_little_endian(at, header->first_event, 8);
	at = put_little_endian(at, header->time_ns, 8);
	at = put_little_endian(at, header->record_bytes, 4);
	at = put_little_endian(at, header->text_bytes, 4);
	at = put_little_endian(at, header->packed_bytes, 4);
	at = put_little_endian(at, header->timing_bytes, 4);
	at = put_little_endian(at, header->body_checksum, 4);
	put_little_endian(at, crc32(0, bytes, CHECKED_HEADER_BYTES), 4);
}

bool chunk_header_decode(struct chunk_header *header, struct cursor bytes)
{
	const uint8_t *start = bytes.at;

	if (cursor_left(&bytes) < CHUNK_HEADER_BYTES ||
	    cursor_little_endian(&bytes, 4) != CHUNK_MARKER)
		return false;
	header->first_event = cursor_little_endian(&bytes, 8);
	header->time_ns = cursor_little_endian(&bytes, 8);
	header->record_bytes = cursor_little_endian(&bytes, 4);
	header->text_bytes = cursor_little_endian(&bytes, 4);
	header->packed_bytes = cursor_little_endian(&bytes, 4);
	header->timing_bytes = cursor_little_endian(&bytes, 4);
	header->body_checksum = cursor_little_endian(&bytes, 4);
	return cursor_little_endian(&bytes, 4) == crc32(0, start, CHECKED_HEADER_BYTES) &&
	       (uint64_t)header->record_bytes + header->text_bytes <= CHUNK_MAX_PART_BYTES &&
	       header->packed_bytes <= CHUNK_MAX_PART_BYTES &&
	       header->timing_bytes <= CHUNK_MAX_PART_BYTES;
}
