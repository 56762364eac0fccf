#include "symbols/v8/translation.h"

#include "base/cursor.h"

#define MOST_OPERANDS 6
enum {
	LAST_INTERPRETED_FRAME = 1,
	LAST_SCRIPT_FRAME = 3, /* the two before it are built-in functions' */
	BEGIN = 14,
	BEGIN_WITH_FEEDBACK,
	REPEAT = 44, /* as many steps of an earlier translation, from the same place in it */
	SHORT_REPEAT /* and above, with the count added */
};
enum {
	BEGIN_DISTANCE, /* back to that earlier translation */
	BEGIN_SCRIPT_FRAMES = 2
};

static const char operand_counts[SHORT_REPEAT + 1] =
	"643321343331003311101111111111111111101111121";

struct instruction {
	uint8_t opcode;
	uint32_t operands[MOST_OPERANDS];
};

struct reader {
	struct cursor own, earlier;
	uint32_t repeats_left;
};

static struct instruction decode(struct cursor *cursor)
{
	struct instruction read = { .opcode = cursor_byte(cursor) };

	if (read.opcode >= SHORT_REPEAT)
		return (struct instruction){ REPEAT, { read.opcode - SHORT_REPEAT } };
	for (int i = 0; i < operand_counts[read.opcode] - '0'; i++)
		read.operands[i] = cursor_varint(cursor);
	return read;
}

/* The earlier translation is read in step, whether or not it is being repeated. */
static struct instruction next(struct reader *reader)
{
	struct instruction earlier = decode(&reader->earlier);

	if (!reader->repeats_left) {
		struct instruction own = decode(&reader->own);

		if (own.opcode != REPEAT)
			return own;
		reader->repeats_left = own.operands[0];
	}
	reader->own.failed |= reader->earlier.failed || !reader->repeats_left;
	reader->repeats_left--;
	return earlier;
}

static int32_t with_sign(uint32_t operand)
{
	return operand & 1 ? -(int32_t)(operand >> 1) : (int32_t)(operand >> 1);
}

size_t v8_translate(const uint8_t *bytes, size_t size, size_t start,
		    struct v8_resumed_frame *frames, size_t most)
{
	struct reader reader = { cursor_over(bytes, size), cursor_over(bytes, size), 0 };
	size_t count = 0;

	cursor_take(&reader.own, start);

	struct instruction step = decode(&reader.own);

	if (step.opcode != BEGIN && step.opcode != BEGIN_WITH_FEEDBACK)
		return 0;
	cursor_take(&reader.earlier, start - step.operands[BEGIN_DISTANCE]);
	decode(&reader.earlier);
	for (int32_t left = with_sign(step.operands[BEGIN_SCRIPT_FRAMES]); left > 0;) {
		step = next(&reader);
		if (reader.own.failed || count == most)
			return 0;
		left -= step.opcode <= LAST_SCRIPT_FRAME;
		if (step.opcode <= LAST_INTERPRETED_FRAME)
			frames[count++] = (struct v8_resumed_frame){ with_sign(step.operands[0]),
								     with_sign(step.operands[1]),
								     with_sign(step.operands[2]) };
	}
	return count;
}
