#include "snapshot/frames.h"

#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <string.h>

#include "base/cleanup.h"
#include "host/pagemap.h"

#define MOST_GROUPS (UINT32_MAX / GROUP_FRAMES)
/* One read takes in this many unwanted frames rather than end; each costs a cache miss. */
#define LONGEST_GAP 8

/* The kernel shows every frame as 0 to those who lack CAP_SYS_ADMIN. */
static bool frame_numbers_show(void)
{
	AUTO_CLOSE int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	uint64_t entry = 0;

	return pagemap_read(pagemap, (uintptr_t)&entry, &entry, 1) && entry & PAGEMAP_FRAME;
}

bool frames_open(struct frames *frames)
{
	*frames = (struct frames){ .counts = open("/proc/kpagecount", O_RDONLY | O_CLOEXEC),
				   .flags = open("/proc/kpageflags", O_RDONLY | O_CLOEXEC) };
	return frames->counts >= 0 && frames->flags >= 0 && frame_numbers_show();
}

void frames_close(struct frames *frames)
{
	cleanup_descriptor(&frames->counts);
	cleanup_descriptor(&frames->flags);
	id_map_clear(&frames->by_first, free);
	ARRAY_FREE(&frames->groups);
	free(frames->slots);
}

bool frames_overflowed(const struct frames *frames)
{
	return frames->groups.count >= MOST_GROUPS;
}

static struct frame_group *group_of(struct frames *frames, uint64_t identity)
{
	uint64_t first = align_down(identity, GROUP_FRAMES);
	struct frame_group *group = frames->latest;

	if (!group || group->first != first)
		group = id_map_get(&frames->by_first, first);
	if (!group) {
		group = NEW(struct frame_group);
		group->first = first;
		group->index = frames->groups.count;
		id_map_put(&frames->by_first, first, group);
		ARRAY_PUSH(&frames->groups, group);
	}
	return frames->latest = group;
}

uint32_t frames_note(struct frames *frames, uint64_t identity)
{
	struct frame_group *group = group_of(frames, identity);
	unsigned offset = identity % GROUP_FRAMES;

	group->seen[offset / 64] |= UINT64_C(1) << offset % 64;
	return group->index * GROUP_FRAMES + offset;
}

uint32_t frames_note_group(struct frames *frames, uint64_t first)
{
	struct frame_group *group = group_of(frames, first);

	memset(group->seen, 0xff, sizeof(group->seen));
	return group->index * GROUP_FRAMES;
}

void frames_make_counters(struct frames *frames)
{
	uint32_t slots = 0;

	ARRAY_FOR_EACH(group, &frames->groups) {
		for (size_t word = 0; word < ARRAY_SIZE((*group)->seen); word++) {
			(*group)->first_slots[word] = slots;
			slots += __builtin_popcountll((*group)->seen[word]);
		}
	}
	frames->slots = xcalloc(slots, sizeof(*frames->slots));
}

static bool was_seen(const struct frame_group *group, unsigned offset)
{
	return group->seen[offset / 64] >> offset % 64 & 1;
}

static void read_words(int descriptor, uint64_t frame, uint64_t *words, size_t count)
{
	ssize_t got =
		pread(descriptor, words, count * sizeof(*words), (off_t)(frame * sizeof(*words)));
	size_t whole = MAX(got, 0) / sizeof(*words);

	memset(words + whole, 0, (count - whole) * sizeof(*words));
}

/* A frame that nobody seems to map may also have been freed since its page table was read. */
static bool is_no_ordinary_page(const struct frames *frames, uint64_t frame)
{
	uint64_t flags;

	read_words(frames->flags, frame, &flags, 1);
	return flags & (UINT64_C(1) << KPF_ZERO_PAGE | UINT64_C(1) << KPF_NOPAGE);
}

static void read_span(struct frames *frames, const struct frame_group *group, unsigned start,
		      unsigned end)
{
	struct frame *frame = frames_get(frames, group->index * GROUP_FRAMES + start);
	uint64_t counts[GROUP_FRAMES];

	read_words(frames->counts, group->first + start, counts, end - start);
	for (unsigned offset = start; offset < end; offset++) {
		uint32_t count = counts[offset - start];

		if (!was_seen(group, offset))
			continue;
		if (count <= 1 && count < frame->sharers &&
		    is_no_ordinary_page(frames, group->first + offset))
			frame->sharers = 0;
		frame++->map_count = count;
	}
}

void frames_read_group(struct frames *frames, size_t index)
{
	const struct frame_group *group = frames->groups.items[index];

	if (group->first & SWAP_IDENTITY)
		return;
	for (unsigned start = 0, end; start < GROUP_FRAMES; start = end) {
		end = start + 1;
		if (!was_seen(group, start))
			continue;
		for (unsigned next = end; next < MIN(end + LONGEST_GAP, GROUP_FRAMES); next++)
			if (was_seen(group, next))
				end = next + 1;
		read_span(frames, group, start, end);
	}
}
