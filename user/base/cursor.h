/*
 * Reads untrusted bytes without ever passing their end. A read that cannot be satisfied gives 0 and
 * sets a flag that stays set, so a parser checks once, when it is done.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = (const uint8_t *)bytes + size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
	if (cursor->at < cursor->end)
		return *cursor->at++;
	cursor->failed = true;
	return 0;
}

/* An unsigned number of @size bytes, at most 8. */
static inline uint64_t cursor_little_endian(struct cursor *cursor, unsigned size)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < size; i++)
		value |= (uint64_t)cursor_byte(cursor) << 8 * i;
	return value;
}

/* Unsigned LEB128, of at most 10 bytes. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_byte(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor->failed = true;
	return 0;
}

/* Moves past the next @size bytes, and returns a cursor over them alone. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor)) {
		cursor->failed = true;
		size = 0;
	}
	cursor->at += size;
	return cursor_over(cursor->at - size, size);
}
