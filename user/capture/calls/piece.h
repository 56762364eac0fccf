/*
 * A run of code, decoded: a function or a separate part of one. A probe inside an instruction or in
 * data would corrupt the program, so a piece is accepted only if all of it makes sense.
 */
#pragma once

#include "capture/calls/code_file.h"
#include "capture/calls/instruction.h"

#define MAX_PIECE_BYTES MIB

struct piece {
	struct extent extent;
	ARRAY(struct instruction) instructions;
};

/* Returns NULL, or why the piece cannot be trusted. It needs piece_clear() either way. */
const char *piece_decode(struct piece *piece, struct disassembler *disassembler,
			 const uint8_t *code, struct extent extent);
void piece_clear(struct piece *piece);

static inline bool piece_covers(const struct piece *piece, uint64_t address)
{
	return address >= piece->extent.start && address < piece->extent.end;
}

/* The instruction that starts at @address, or NULL. */
const struct instruction *piece_find(const struct piece *piece, uint64_t address);

/* The first that can take a probe while the frame is as the caller left it, or NULL. */
const struct instruction *piece_entry(const struct piece *piece);

/* Where a probe costs least, while the frame and the first arguments are as the caller left them.
 */
uint64_t piece_cheap_entry(const struct piece *piece);

/* Whether execution can run off its end, into the code that follows. */
bool piece_falls_through(const struct piece *piece);
