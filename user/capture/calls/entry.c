#include "capture/calls/entry.h"

#include "base/cleanup.h"

/* Only assembly jumps into another function's first instructions, and from the same source file. */
#define NEIGHBOURHOOD_BYTES (32 * KIB)

static bool lands_in(uint64_t target, struct extent skipped)
{
	return target > skipped.start && target <= skipped.end;
}

/* Tries each byte as the start of a jump, so it can err only on the safe side. */
static bool may_be_jumped_into(const struct code_file *file, struct extent skipped)
{
	struct extent near = code_file_surroundings(file, skipped.start, NEIGHBOURHOOD_BYTES);
	AUTO_FREE uint8_t *code = code_file_read(file, near);

	for (uint64_t at = near.start; code && at < near.end; at++)
		if (lands_in(instruction_as_jump(code + (at - near.start), near.end - at, at),
			     skipped))
			return true;
	return !code;
}

/* What the piece's own jumps can reach by a table is unknown. */
static bool may_loop_into(const struct piece *piece, struct extent skipped)
{
	ARRAY_FOR_EACH(instruction, &piece->instructions)
		if (instruction->flow == FLOW_JUMP_BY_TABLE ||
		    lands_in(instruction->target, skipped))
			return true;
	return false;
}

/* A fault there would be charged to the caller. Go only reads its goroutine's stack limit. */
static bool can_be_skipped(const struct code_file *file, const struct instruction *instruction)
{
	return !instruction->is_emulated && instruction->flow == FLOW_ONWARD &&
	       !instruction->moves_frame && !instruction->is_unsafe &&
	       (!instruction->may_fault || (file->is_go && instruction->only_compares));
}

const struct instruction *entry_choose(const struct code_file *file, const struct piece *piece)
{
	const struct instruction *first = piece_entry(piece), *cheap = first;
	const struct instruction *last = &piece->instructions.items[piece->instructions.count - 1];

	while (cheap < last && can_be_skipped(file, cheap))
		cheap++;

	struct extent skipped = { first->address, cheap->address };

	if (cheap == first || !cheap->is_emulated || cheap->is_unsafe ||
	    may_loop_into(piece, skipped) || may_be_jumped_into(file, skipped))
		return first;
	return cheap;
}
