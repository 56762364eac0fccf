/*
 * The codings of a record's fields. Each function writes a field or reads it, as the coder says,
 * and returns its value either way: so a record's layout is written down once, and the two
 * directions cannot drift apart.
 *
 * Every field has a prediction. One bit says whether it came true, and only if not does a number
 * follow. Times and latencies are noise that would spoil compression, so their numbers go apart.
 */
#pragma once

#include "log/texts.h"

#define PAGE_BITS 12

struct coder {
	bool reading;
	uint8_t *fields_out, *timings_out; /* writing; the caller has left room */
	uint8_t *flags_out;
	struct cursor fields_in, timings_in; /* reading */
	unsigned flags_in;

	unsigned flag_count;
	/* What the next field was the last time; it moves along with the fields. */
	uint64_t *previous;
	struct texts *texts;
	uint64_t weight;
};

/* Field by field, because an initialiser becomes a block fill, which is slow to start. */
static inline void coder_begin(struct coder *coder, bool reading, struct texts *texts)
{
	coder->reading = reading;
	coder->fields_out = coder->timings_out = coder->flags_out = NULL;
	coder->fields_in = coder->timings_in = (struct cursor){ 0 };
	coder->flags_in = 0;
	coder->flag_count = 0;
	coder->previous = NULL;
	coder->texts = texts;
	coder->weight = 0;
}

/* Codes @field with one of the code_ functions. An event that is being written is never changed. */
#define CODE(coding, field, ...)                                                                   \
	do {                                                                                       \
		__auto_type coded = code_##coding(coder, (field), ##__VA_ARGS__);                  \
		if (coder->reading)                                                                \
			(field) = coded;                                                           \
	} while (0)

static inline uint8_t *put_varint(uint8_t *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

/* Eight flags share a byte, which stands before the numbers that they announce. */
static inline bool code_flag(struct coder *coder, bool flag)
{
	unsigned bit = coder->flag_count++ % 8;

	if (coder->reading) {
		/* Past the end lie the fields that a record's writer did not yet know. */
		if (!bit)
			coder->flags_in =
				cursor_left(&coder->fields_in) ? cursor_byte(&coder->fields_in) : 0;
		return coder->flags_in >> bit & 1;
	}
	if (!bit) {
		coder->flags_out = coder->fields_out++;
		*coder->flags_out = 0;
	}
	if (flag)
		*coder->flags_out |= 1U << bit;
	return flag;
}

static inline uint64_t code_against(struct coder *coder, uint64_t value, uint64_t prediction)
{
	if (!code_flag(coder, value != prediction))
		return prediction;
	if (coder->reading)
		return cursor_varint(&coder->fields_in);
	coder->fields_out = put_varint(coder->fields_out, value);
	return value;
}

static inline uint64_t code_timing(struct coder *coder, uint64_t value)
{
	if (!code_flag(coder, value))
		return 0;
	if (coder->reading)
		return cursor_varint(&coder->timings_in);
	coder->timings_out = put_varint(coder->timings_out, value);
	return value;
}

/* For a value that is mostly 0. */
static inline uint64_t code_sparse(struct coder *coder, uint64_t value)
{
	return code_against(coder, value, 0);
}

/* Small distances either way become small numbers. */
static inline uint64_t zigzag(uint64_t distance)
{
	return distance << 1 ^ -(distance >> 63);
}

static inline uint64_t unzigzag(uint64_t number)
{
	return number >> 1 ^ -(number & 1);
}

static inline uint64_t code_distance(struct coder *coder, uint64_t value, uint64_t from)
{
	return from + unzigzag(code_against(coder, zigzag(value - from), 0));
}

/* The distance in units of 4 KiB, with any remainder in the top bits. */
static inline uint64_t page_distance(uint64_t value, uint64_t from)
{
	uint64_t distance = value - from;

	return zigzag((int64_t)distance >> PAGE_BITS) | distance << (64 - PAGE_BITS);
}

static inline uint64_t code_page_distance(struct coder *coder, uint64_t value, uint64_t from)
{
	uint64_t number = code_against(coder, page_distance(value, from), 0);

	return from + (unzigzag(number & UINT64_MAX >> PAGE_BITS) << PAGE_BITS) +
	       (number >> (64 - PAGE_BITS));
}

static inline uint64_t remember(struct coder *coder, uint64_t value)
{
	return *coder->previous++ = value;
}

/* The rest predict a field from the last record of its type. This is for values that recur. */
static inline uint64_t code_value(struct coder *coder, uint64_t value)
{
	return remember(coder, code_against(coder, value, *coder->previous));
}

static inline uint64_t code_step(struct coder *coder, uint64_t value)
{
	return remember(coder, code_distance(coder, value, *coder->previous));
}

static inline uint64_t code_address(struct coder *coder, uint64_t value)
{
	return remember(coder, code_page_distance(coder, value, *coder->previous));
}

/* Measured from the last time's value or from @landmark, whichever is nearer. */
static inline uint64_t code_address_near(struct coder *coder, uint64_t value, uint64_t landmark)
{
	uint64_t last = *coder->previous;
	bool nearer = code_flag(coder, page_distance(value, landmark) < page_distance(value, last));

	return remember(coder, code_page_distance(coder, value, nearer ? landmark : last));
}

static inline const char *code_text(struct coder *coder, const char *text)
{
	uint64_t number = code_value(
		coder, coder->reading ? 0 : texts_intern(coder->texts, text, *coder->previous));

	if (number > coder->texts->count) {
		coder->fields_in.failed = true;
		number = 0;
	}
	coder->weight += WEIGHT_OF_TEXT + coder->texts->entries[number].length;
	return coder->texts->entries[number].bytes;
}
