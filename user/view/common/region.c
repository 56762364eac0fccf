#include "view/common/region.h"

#define LARGEST_GUARD MIB
#define SMALLEST_STACK (16 * KIB)
#define LARGEST_STACK GIB

static const struct vma *guard_at(const struct space *space, uint64_t address)
{
	const struct vma *vma = space_first_vma(space, address, address + 1);

	return vma && vma->category == CATEGORY_GUARD && !(vma->flags & VMA_FILE) ? vma : NULL;
}

/* A heap is aligned, and is writable up to a point and reserved from there. Full ones merge. */
static bool looks_like_arena(const struct space *space, const struct vma *vma,
			     const struct creation *last)
{
	const struct vma *reserve = guard_at(space, vma->range.end);
	const struct creation *first = creators_at(&space->creators, vma->range.start);
	bool born_writable = first && first->agent == MAP_CALL_MMAP && !first->reserved;

	if (vma->range.start % ARENA_BYTES || born_writable)
		return false;
	if (vma->range.end % ARENA_BYTES)
		return reserve && reserve->range.end == align_up(vma->range.end, ARENA_BYTES);
	return last ? last->agent == MAP_CALL_MPROTECT &&
			       range_length(&vma->range) <= 4 * ARENA_BYTES
		    : range_length(&vma->range) == ARENA_BYTES;
}

static bool looks_like_stack(const struct space *space, const struct vma *vma,
			     const struct creation *last)
{
	const struct vma *guard = guard_at(space, vma->range.start - 1);

	if (last && last->agent != MAP_CALL_MPROTECT && last->agent != AGENT_UNSEEN)
		return last->thread_stack;
	return (last && last->thread_stack) ||
	       (guard && range_length(&guard->range) <= LARGEST_GUARD &&
		range_length(&vma->range) >= SMALLEST_STACK &&
		range_length(&vma->range) <= LARGEST_STACK);
}

enum region_guess region_guess(const struct space *space, const struct vma *vma)
{
	const struct region_event *label = space_label_at(space, vma->range.start);

	if (vma->category != CATEGORY_ANON || !(vma->flags & VMA_WRITE) || vma->name[0])
		return GUESS_NONE;
	if (label)
		return GUESS_LABELLED + label->use;

	const struct creation *last = creators_at(&space->creators, vma->range.end - 1);

	if (looks_like_arena(space, vma, last))
		return GUESS_ARENA;
	return looks_like_stack(space, vma, last) ? GUESS_THREAD_STACK : GUESS_NONE;
}

const char *region_guess_name(enum region_guess guess)
{
	static const char *const names[] = { NULL,        "thread_stack", "glibc_arena",
					     "java_heap", "metaspace",    "code_cache" };

	return names[guess];
}

const char *region_label(const struct vma *vma, enum region_guess guess)
{
	static const char *const labels[] = {
		"[anonymous]", "[thread stack?]", "[glibc arena?]",
		"[Java heap]", "[JVM metaspace]", "[JVM code cache]"
	};

	if (vma->name[0])
		return vma->name;
	return vma->category == CATEGORY_GUARD ? "[reserved]" : labels[guess];
}
