#include "model/memory/map/booking.h"

#include "base/macros.h"

/* From @start up to the next change of creator, or to @end. */
static struct piece piece_from(struct space *space, const struct vma *vma, uint64_t start,
			       uint64_t end)
{
	struct created_part part = creators_first_part(&space->creators, start, end);
	const struct holder holder = { space->number, space->pid, vma->flags & VMA_FILE,
				       vma->name };

	return (struct piece){ start, part.end,
			       holdings_row(&space->commons->holdings, &holder, part.creation) };
}

void booking_count(struct space *space, const struct vma *vma, uint64_t start, uint64_t end,
		   int sign)
{
	space->piece = (struct piece){ 0 };
	while (start < end) {
		struct piece piece = piece_from(space, vma, start, end);
		uint64_t resident = page_tree_resident_in(&space->pages, start, piece.end);

		holdings_add(&space->commons->holdings, piece.row,
			     (struct held){ sign * resident, sign * (piece.end - start) });
		start = piece.end;
	}
}

void booking_count_all(struct space *space, uint64_t start, uint64_t end, int sign)
{
	SPACE_FOR_EACH_VMA_IN(vma, space, start, end)
		booking_count(space, vma, MAX(start, vma->range.start), MIN(end, vma->range.end),
			      sign);
}

void booking_find_piece(struct space *space, const struct vma *vma, uint64_t address)
{
	const struct creator *creator = range_tree_first(&space->creators, address, address + 1);

	space->piece = piece_from(space, vma,
				  creator ? MAX(creator->range.start, vma->range.start) : address,
				  vma->range.end);
}
