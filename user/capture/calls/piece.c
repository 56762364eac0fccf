#include "capture/calls/piece.h"

static int compare_to_address(const void *address, const void *instruction)
{
	return COMPARE(*(const uint64_t *)address,
		       ((const struct instruction *)instruction)->address);
}

const struct instruction *piece_find(const struct piece *piece, uint64_t address)
{
	return bsearch(&address, piece->instructions.items, piece->instructions.count,
		       sizeof(struct instruction), compare_to_address);
}

static bool starts_instruction(const struct piece *piece, uint64_t address)
{
	const struct instruction *prefixed = piece_find(piece, address - 1);

	return piece_find(piece, address) || (prefixed && prefixed->is_locked);
}

static const char *check_targets(const struct piece *piece)
{
	ARRAY_FOR_EACH(instruction, &piece->instructions) {
		if (!piece_covers(piece, instruction->target))
			continue;
		if (instruction->flow != FLOW_JUMP && instruction->flow != FLOW_BRANCH) {
			if (instruction->target != piece->extent.start)
				return "it may keep data among its instructions";
		} else if (!starts_instruction(piece, instruction->target)) {
			return "it jumps into the middle of an instruction";
		}
	}
	return NULL;
}

const char *piece_decode(struct piece *piece, struct disassembler *disassembler,
			 const uint8_t *code, struct extent extent)
{
	struct instruction instruction;

	*piece = (struct piece){ .extent = extent };
	for (uint64_t at = extent.start; at < extent.end; at += instruction.size) {
		if (!instruction_decode(disassembler, code + (at - extent.start), extent.end - at,
					at, &instruction))
			return "it has an instruction that vmbpf cannot decode";
		if (instruction.flow == FLOW_RETURN && instruction.is_unsafe)
			return "it returns by an instruction that cannot take a probe";
		ARRAY_PUSH(&piece->instructions, instruction);
	}
	return check_targets(piece);
}

void piece_clear(struct piece *piece)
{
	ARRAY_FREE(&piece->instructions);
}

const struct instruction *piece_entry(const struct piece *piece)
{
	ARRAY_FOR_EACH(instruction, &piece->instructions) {
		if (!instruction->is_unsafe && !instruction->is_padding)
			return instruction;
		if (instruction->moves_frame || instruction->flow != FLOW_ONWARD)
			break;
	}
	return NULL;
}

/* A call at the very end is to a function that does not return. */
bool piece_falls_through(const struct piece *piece)
{
	for (size_t i = piece->instructions.count; i--;) {
		const struct instruction *last = &piece->instructions.items[i];

		if (!last->is_padding)
			return last->flow == FLOW_ONWARD || last->flow == FLOW_BRANCH;
	}
	return true;
}

static bool is_jumped_to(const struct piece *piece, uint64_t up_to)
{
	ARRAY_FOR_EACH(instruction, &piece->instructions)
		if (piece_covers(piece, instruction->target) && instruction->target <= up_to)
			return true;
	return false;
}

uint64_t piece_cheap_entry(const struct piece *piece)
{
	ARRAY_FOR_EACH(instruction, &piece->instructions) {
		if (instruction->is_emulated && !is_jumped_to(piece, instruction->address))
			return instruction->address;
		if (instruction->moves_frame || instruction->spoils_arguments ||
		    instruction->flow != FLOW_ONWARD)
			break;
	}
	return piece->extent.start;
}
