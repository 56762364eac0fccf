/* Keeps the holdings in step with an address space. */
#pragma once

#include "model/memory/map/space.h"

/* Puts [@start, @end) of @vma into the holdings, or with a @sign of -1 takes it out. */
void booking_count(struct space *space, const struct vma *vma, uint64_t start, uint64_t end,
		   int sign);
/* The same for all that is mapped there: before and after a change of its creators. */
void booking_count_all(struct space *space, uint64_t start, uint64_t end, int sign);

void booking_find_piece(struct space *space, const struct vma *vma, uint64_t address);

/* The stretch of @vma around @address that is under one row. */
static inline const struct piece *booking_piece_at(struct space *space, const struct vma *vma,
						   uint64_t address)
{
	if (address - space->piece.start >= space->piece.end - space->piece.start)
		booking_find_piece(space, vma, address);
	return &space->piece;
}
