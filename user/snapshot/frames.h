/*
 * Counts who maps each page frame or swap entry. While the page tables are read it keeps a bit for
 * each and hands out 4-byte tickets; counters then exist only for those that were seen.
 */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/id_map.h"

/* The identities in one aligned group have consecutive tickets. */
#define GROUP_FRAMES 512
/* Added to a swap entry, to keep it apart from frame numbers. */
#define SWAP_IDENTITY (UINT64_C(1) << 62)

struct frame {
	uint32_t sharers;   /* 0 for what smaps does not count, such as the zero page */
	uint32_t map_count; /* 0 in swap */
};

struct frame_group {
	uint64_t first; /* identity */
	uint32_t index;
	uint32_t first_slots[GROUP_FRAMES / 64];
	uint64_t seen[GROUP_FRAMES / 64];
};

struct frames {
	int counts, flags; /* /proc/kpagecount and /proc/kpageflags */
	struct id_map by_first;
	ARRAY(struct frame_group *) groups;
	struct frame_group *latest;
	struct frame *slots;
};

/* False if this user may not see frames. Call frames_close() either way. */
bool frames_open(struct frames *frames);
void frames_close(struct frames *frames);

/* The first step. The second function takes the first identity of a group, and notes them all. */
uint32_t frames_note(struct frames *frames, uint64_t identity);
uint32_t frames_note_group(struct frames *frames, uint64_t first);
/* Whether 16 TiB of frames have been noted; the tickets given since then mean nothing. */
bool frames_overflowed(const struct frames *frames);

/* The second step, after which frames_get() works, for the caller to count the sharers. */
void frames_make_counters(struct frames *frames);
/* The third step, for each group by index: asks the kernel for the map counts. */
void frames_read_group(struct frames *frames, size_t index);

static inline struct frame *frames_get(const struct frames *frames, uint32_t ticket)
{
	const struct frame_group *group = frames->groups.items[ticket / GROUP_FRAMES];
	unsigned word = ticket % GROUP_FRAMES / 64;
	uint64_t below = group->seen[word] & ((UINT64_C(1) << ticket % 64) - 1);

	return &frames->slots[group->first_slots[word] + __builtin_popcountll(below)];
}
