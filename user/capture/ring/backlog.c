#include "capture/ring/backlog.h"

#define LONG_ROUND_NS NS_PER_SECOND
#define SLOW_REPORT_NS (20 * NS_PER_MS)
#define SQUEEZED_RING_BYTES (64 * KIB)

static uint64_t limit_in(const struct backlog *backlog, enum priority priority, uint64_t ring_bytes)
{
	const uint8_t sixteenths[PRIORITIES] = {
		[PRIORITY_MINOR_FAULT_STACKS] = backlog->wants_all_stacks ? 7 : 4,
		[PRIORITY_FAULT_STACKS] = backlog->wants_all_stacks ? 8 : 4,
		[PRIORITY_STACKS] = 8,
		[PRIORITY_ACTIVITY] = 12,
		[PRIORITY_MAPPINGS] = 15,
		[PRIORITY_TASKS] = 16,
	};

	return ring_bytes / 16 * sixteenths[priority];
}

static void offer_whole_ring(struct backlog *backlog)
{
	for (enum priority priority = 0; priority < PRIORITIES; priority++)
		backlog->shared->backlog_limit[priority] =
			limit_in(backlog, priority, backlog->ring_bytes);
}

void backlog_init(struct backlog *backlog, const struct probes *probes, enum stack_mode stacks)
{
	*backlog = (struct backlog){ .shared = probes->shared,
				     .ring_bytes = probes->ring_bytes,
				     .wants_all_stacks = stacks == STACKS_ALL,
				     .watches_heap = probes->sources & SOURCE_HEAP };
	offer_whole_ring(backlog);
}

void backlog_begin_round(struct backlog *backlog, uint64_t now_ns)
{
	backlog->round_began_ns = now_ns;
	offer_whole_ring(backlog);
}

/* Only its stack names a block. Once faults have no room for theirs, fewer blocks are picked. */
void backlog_shed_stacks(struct backlog *backlog)
{
	enum priority last = backlog->watches_heap ? PRIORITY_FAULT_STACKS : PRIORITY_STACKS;

	for (enum priority priority = 0; !backlog->wants_all_stacks && priority <= last; priority++)
		backlog->shared->backlog_limit[priority] = 0;
}

bool backlog_wants_room(struct backlog *backlog, uint64_t ring_position)
{
	bool is_brisk = ring_position - backlog->position_when_asked >= backlog->ring_bytes / 8;
	bool wants_room =
		!backlog->has_overflowed && (is_brisk || backlog->report_ns >= SLOW_REPORT_NS);

	backlog->position_when_asked = ring_position;
	backlog->has_overflowed = false;
	return wants_room;
}

/* A backlog stops short of its limit by up to a record. */
static bool reaches(uint64_t bytes, uint64_t limit)
{
	return bytes >= limit - limit / 32;
}

void backlog_observe(struct backlog *backlog, uint64_t bytes, uint64_t now_ns)
{
	backlog->has_overflowed |=
		reaches(bytes, backlog->shared->backlog_limit[PRIORITY_ACTIVITY]);
	if (now_ns - backlog->round_began_ns < LONG_ROUND_NS ||
	    backlog->ring_bytes <= SQUEEZED_RING_BYTES)
		return;
	for (enum priority priority = 0; priority < PRIORITY_TASKS; priority++) {
		if (!reaches(bytes, limit_in(backlog, priority, backlog->ring_bytes)))
			return;
		backlog->shared->backlog_limit[priority] =
			limit_in(backlog, priority, SQUEEZED_RING_BYTES);
	}
}
