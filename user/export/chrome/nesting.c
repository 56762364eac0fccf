#include "export/chrome/nesting.h"

#include <string.h>

#define REMEMBERED_SLICES 1024

/* A later slice can still hold all of them, or none. */
static void merge_older_half(struct nesting *nesting)
{
	struct span *spans = nesting->outermost.items;
	size_t last = REMEMBERED_SLICES / 2;

	spans[last].start_ns = spans[0].start_ns;
	nesting->outermost.count -= last;
	memmove(spans, &spans[last], nesting->outermost.count * sizeof(*spans));
}

struct span nesting_place(struct nesting *nesting, struct span slice)
{
	for (; nesting->outermost.count; nesting->outermost.count--) {
		const struct span *last = &nesting->outermost.items[nesting->outermost.count - 1];

		if (last->start_ns < slice.start_ns) {
			slice.start_ns = MIN(MAX(slice.start_ns, last->end_ns), slice.end_ns);
			break;
		}
	}
	if (nesting->outermost.count == REMEMBERED_SLICES)
		merge_older_half(nesting);
	ARRAY_PUSH(&nesting->outermost, slice);
	return slice;
}
