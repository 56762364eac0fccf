#include "model/memory/operations.h"

#define ACCESS (VMA_READ | VMA_WRITE | VMA_EXEC)
#define SETTABLE_FLAGS (VMA_LOCKED | VMA_WANTS_HUGE | VMA_NEVER_HUGE)

struct comparison {
	const struct space *space;
	const struct vmas_event *event;
	const struct latest_call *call;
	uint32_t first_new;  /* those before it end below the old VMA in hand */
	uint64_t *inherited; /* the bytes of each new VMA that were there before */
	bool edges_moved;
	struct map_difference difference;
};

/* What became of an old VMA. */
struct fate {
	uint64_t kept_bytes;
	uint64_t first_lost; /* the address, if any bytes were not kept */
	uint32_t heirs;
	uint32_t changed_flags;
};

const char *operation_name(enum operation operation)
{
	static const char *const names[OPERATIONS] = {
		"alloc", "free", "resize", "relocation", "access_change", "flag_change"
	};

	return names[operation];
}

static bool overlaps(uint64_t address, uint64_t length, uint64_t start, uint64_t end)
{
	return address < end && (address >= start || start - address < length);
}

bool call_reaches(const struct map_call_event *call, uint64_t start, uint64_t end)
{
	return !call->length || overlaps(call->address, call->length, start, end) ||
	       (call->call == MAP_CALL_MREMAP &&
		overlaps(call->new_address, call->new_length, start, end));
}

static bool caused_by(const struct comparison *comparison, enum map_call call)
{
	return comparison->call && comparison->call->event.call == call;
}

static void count(struct comparison *comparison, enum operation operation, uint64_t start,
		  uint64_t end)
{
	const struct latest_call *call = comparison->call;

	if (!call || !call->operation_counted || !call_reaches(&call->event, start, end))
		comparison->difference.operations[operation]++;
}

static struct fate trace_fate(struct comparison *comparison, const struct vma *old)
{
	const struct vmas_event *event = comparison->event;
	uint64_t start = MAX(old->range.start, event->start);
	uint64_t end = MIN(old->range.end, event->end);
	struct fate fate = { .kept_bytes = range_length(&old->range) - (end - start),
			     .first_lost = start };

	while (comparison->first_new < event->count &&
	       event->vmas[comparison->first_new].end <= start)
		comparison->first_new++;
	for (uint32_t i = comparison->first_new; i < event->count && event->vmas[i].start < end;
	     i++) {
		const struct vma_info *new = &event->vmas[i];
		uint64_t common = MIN(new->end, end) - MAX(new->start, start);

		if (!vma_same_backing(old, new))
			continue;
		comparison->inherited[i] += common;
		comparison->edges_moved |=
			new->start != old->range.start || new->end != old->range.end;
		fate.kept_bytes += common;
		fate.first_lost = new->start <= fate.first_lost ? new->end : fate.first_lost;
		fate.changed_flags |= old->flags ^ new->flags;
		fate.heirs++;
	}
	return fate;
}

/* Unmapping what one mmap made is a free, even if the kernel had merged it into a larger VMA. */
static bool lost_whole_mapping(const struct comparison *comparison, const struct vma *old,
			       const struct fate *fate)
{
	const struct creation *creation =
		creators_at(&comparison->space->creators, fate->first_lost);

	return caused_by(comparison, MAP_CALL_MUNMAP) && creation && creation->length &&
	       range_length(&old->range) - fate->kept_bytes >= creation->length;
}

static void compare_old(struct comparison *comparison, const struct vma *old)
{
	struct fate fate = trace_fate(comparison, old);
	enum operation operation;

	if (fate.heirs > 1)
		comparison->difference.splits += fate.heirs - 1;
	if (!fate.kept_bytes)
		operation = OPERATION_FREE;
	else if (fate.kept_bytes < range_length(&old->range))
		operation = lost_whole_mapping(comparison, old, &fate) ? OPERATION_FREE
								       : OPERATION_RESIZE;
	else if (fate.changed_flags & ACCESS)
		operation = OPERATION_ACCESS_CHANGE;
	else if (fate.changed_flags & SETTABLE_FLAGS)
		operation = OPERATION_FLAG_CHANGE;
	else
		return;
	count(comparison, operation, old->range.start, old->range.end);
}

/* The kernel splits and merges VMAs over flags that a read-back does not show. */
static bool changed_hidden_flags(const struct comparison *comparison)
{
	static const uint32_t none[OPERATIONS];

	return comparison->call && !comparison->call->operation_counted &&
	       comparison->edges_moved &&
	       memcmp(comparison->difference.operations, none, sizeof(none)) == 0;
}

struct map_difference map_compare(const struct space *space, const struct vmas_event *event,
				  const struct latest_call *call)
{
	uint64_t inherited[VMAS_EVENT_MAX];
	struct comparison comparison = { space, event, call, .inherited = inherited };

	memset(inherited, 0, event->count * sizeof(*inherited));
	SPACE_FOR_EACH_VMA_IN(old, space, event->start, event->end)
		compare_old(&comparison, old);
	for (uint32_t i = 0; i < event->count; i++) {
		const struct vma_info *new = &event->vmas[i];
		bool is_new = !comparison.inherited[i] || caused_by(&comparison, MAP_CALL_MMAP);

		if (comparison.inherited[i] < new->end - new->start)
			count(&comparison, is_new ? OPERATION_ALLOC : OPERATION_RESIZE, new->start,
			      new->end);
	}
	if (changed_hidden_flags(&comparison))
		comparison.difference.operations[OPERATION_FLAG_CHANGE]++;
	return comparison.difference;
}
