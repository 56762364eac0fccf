#include "model/toy_kernel.h"

#define HUGE_SHIFT 21

struct toy *toy_create(struct story *story, size_t pages)
{
	struct toy *toy = xcalloc(1, sizeof(*toy) + pages * sizeof(*toy->pages));

	*toy = (struct toy){ story, story->pid, pages };
	return toy;
}

/* Whether a page and the next are in one VMA. */
static bool joins_next(const struct toy *toy, size_t page)
{
	const struct toy_page *a = &toy->pages[page];
	const struct toy_page *b = a + 1;

	return page + 1 < toy->count && a->mapped && b->mapped && a->flags == b->flags &&
	       a->hidden_flag == b->hidden_flag && a->file == b->file &&
	       (!a->file || a->file_page + 1 == b->file_page);
}

struct vma_info toy_vma(const struct toy *toy, size_t page)
{
	static const char *const names[TOY_FILES + 1] = { "", "/data/table", "/lib/libz.so.1",
							  "/usr/share/locale" };
	size_t first = page;
	size_t last = page;

	while (first && joins_next(toy, first - 1))
		first--;
	while (joins_next(toy, last))
		last++;

	const struct toy_page *own = &toy->pages[first];

	return (struct vma_info){ .start = toy_address(first),
				  .end = toy_address(last + 1),
				  .offset = own->file ? own->file_page * PAGE : 0,
				  .flags = own->flags,
				  .inode = own->file,
				  .name = names[own->file] };
}

struct pages_event toy_window(const struct toy *toy, size_t window, enum change_cause cause)
{
	const struct toy_page *pages = &toy->pages[window * WINDOW_PAGES];
	struct pages_event event = { cause, pages->huge ? PAGES_HUGE : PAGES_LISTED,
				     toy_address(window * WINDOW_PAGES),
				     toy_address((window + 1) * WINDOW_PAGES),
				     .entry_shift = HUGE_SHIFT };

	for (size_t i = 0; !pages->huge && i < WINDOW_PAGES; i++) {
		event.resident[i / 64] |= (uint64_t)(pages[i].presence == PAGE_RESIDENT) << i % 64;
		event.swapped[i / 64] |= (uint64_t)(pages[i].presence == PAGE_SWAPPED) << i % 64;
	}
	return event;
}

static void send(const struct toy *toy, struct event event)
{
	story_switch_to(toy->story, toy->pid);
	story_send(toy->story, event);
}

static void send_windows(const struct toy *toy, size_t first, size_t count, enum change_cause cause)
{
	for (size_t window = first / WINDOW_PAGES; window * WINDOW_PAGES < first + count; window++)
		send(toy, (struct event){ EVENT_PAGES, .pages = toy_window(toy, window, cause) });
}

/* Takes in the neighbours, as a live trace does. */
static void read_back(const struct toy *toy, size_t first, size_t count, enum change_cause cause)
{
	struct vma_info vmas[VMAS_EVENT_MAX];
	struct vmas_event event = { cause, toy_address(first), .vmas = vmas };

	for (size_t page = first - !!first; page <= first + count && page < toy->count; page++) {
		if (!toy->pages[page].mapped)
			continue;
		if (event.count == VMAS_EVENT_MAX) {
			send(toy, (struct event){ EVENT_VMAS, .vmas = event });
			event = (struct vmas_event){ cause, event.end, .vmas = vmas };
		}

		struct vma_info *vma = &vmas[event.count++];

		*vma = toy_vma(toy, page);
		vma->flags |=
			cause == CAUSE_FORK && !toy->pages[page].file ? VMA_PAGES_INHERITED : 0;
		event.start = MIN(event.start, vma->start);
		event.end = vma->end;
		page = (vma->end - TOY_BASE) / PAGE - 1;
	}
	event.end = MAX(event.end, toy_address(first + count));
	send(toy, (struct event){ EVENT_VMAS, .vmas = event });
}

struct toy *toy_fork(const struct toy *parent, uint32_t pid)
{
	story_switch_to(parent->story, parent->pid);
	story_spawn(parent->story, pid, false, false);

	struct toy *child = toy_create(parent->story, parent->count);

	for (size_t page = 0; page < child->count; page++) {
		child->pages[page] = parent->pages[page];
		if (child->pages[page].file) {
			child->pages[page].presence = PAGE_ABSENT;
			child->pages[page].huge = false;
		}
	}
	read_back(child, 0, child->count, CAUSE_FORK);
	return child;
}

static void demote_window(struct toy *toy, size_t window)
{
	for (size_t i = window * WINDOW_PAGES; i < MIN((window + 1) * WINDOW_PAGES, toy->count);
	     i++)
		toy->pages[i].huge = false;
}

static void demote_edges(struct toy *toy, size_t first, size_t count)
{
	if (first % WINDOW_PAGES)
		demote_window(toy, first / WINDOW_PAGES);
	if ((first + count) % WINDOW_PAGES)
		demote_window(toy, (first + count) / WINDOW_PAGES);
}

static void finish_call(struct toy *toy, size_t first, size_t count, struct map_call_event call)
{
	/* Only an edge that has become a VMA's splits a huge page. */
	if (first && !joins_next(toy, first - 1))
		demote_edges(toy, first, -first % WINDOW_PAGES);
	if (!joins_next(toy, first + count - 1))
		demote_edges(toy, first + count, -(first + count) % WINDOW_PAGES);
	call.address = toy_address(first);
	call.length = count * PAGE;
	send(toy, (struct event){ EVENT_MAP_CALL, .map_call = call });
	read_back(toy, first, count, CAUSE_CALL);
}

void toy_mmap(struct toy *toy, size_t first, size_t count, uint32_t protection, uint8_t file)
{
	uint32_t flags = 0;

	demote_edges(toy, first, count);
	for (size_t i = 0; i < count; i++) {
		flags |= toy->pages[first + i].mapped ? MAP_FIXED : 0;
		toy->pages[first + i] =
			(struct toy_page){ .mapped = true,
					   .file = file,
					   .flags = protection | (file ? VMA_FILE : 0),
					   .file_page = i,
					   .creator = toy->story->stack };
	}
	finish_call(
		toy, first, count,
		(struct map_call_event){ MAP_CALL_MMAP, .protection = protection, .flags = flags });
}

void toy_munmap(struct toy *toy, size_t first, size_t count)
{
	demote_edges(toy, first, count);
	memset(&toy->pages[first], 0, count * sizeof(*toy->pages));
	finish_call(toy, first, count, (struct map_call_event){ .call = MAP_CALL_MUNMAP });
}

void toy_mprotect(struct toy *toy, size_t first, size_t count, uint32_t protection)
{
	for (struct toy_page *page = &toy->pages[first]; page < &toy->pages[first + count]; page++)
		page->flags = (page->flags & VMA_FILE) | protection;
	finish_call(toy, first, count,
		    (struct map_call_event){ MAP_CALL_MPROTECT, .protection = protection });
}

void toy_madvise(struct toy *toy, size_t first, size_t count, uint32_t advice)
{
	if (advice == MADV_DONTNEED)
		demote_edges(toy, first, count);
	for (struct toy_page *page = &toy->pages[first]; page < &toy->pages[first + count];
	     page++) {
		if (advice == MADV_DONTFORK || advice == MADV_DOFORK)
			page->hidden_flag = advice == MADV_DONTFORK;
		if (advice == MADV_POPULATE_WRITE && page->mapped)
			page->presence = PAGE_RESIDENT;
		if (advice == MADV_DONTNEED) {
			page->presence = PAGE_ABSENT;
			page->huge = false;
		}
	}
	finish_call(toy, first, count,
		    (struct map_call_event){ MAP_CALL_MADVISE, .flags = advice });
	if (advice == MADV_DONTNEED)
		story_pages(toy->story, CAUSE_CALL, PAGES_ABSENT, toy_address(first),
			    toy_address(first + count), 0);
	if (advice == MADV_POPULATE_WRITE)
		send_windows(toy, first, count, CAUSE_CALL);
}

void toy_mremap(struct toy *toy, size_t first, size_t count, size_t target, size_t new_count)
{
	size_t kept = MIN(count, new_count);
	struct toy_page *moved = xcalloc(new_count, sizeof(*moved));

	if (target != first || new_count < count)
		demote_edges(toy, target == first ? first + kept : first,
			     target == first ? count - kept : kept);
	if (target != first) {
		demote_edges(toy, first, count);
		demote_edges(toy, target, new_count);
	}
	for (size_t i = 0; i < new_count; i++) {
		moved[i] = toy->pages[first + MIN(i, kept - 1)];
		moved[i].huge &= i < kept && (target - first) % WINDOW_PAGES == 0;
		moved[i].presence = i < kept ? moved[i].presence : PAGE_ABSENT;
		moved[i].file_page += i - MIN(i, kept - 1);
	}
	memset(&toy->pages[first], 0, count * sizeof(*moved));
	memcpy(&toy->pages[target], moved, new_count * sizeof(*moved));
	free(moved);
	finish_call(toy, first, count,
		    (struct map_call_event){ MAP_CALL_MREMAP, .new_address = toy_address(target),
					     .new_length = new_count * PAGE });
	read_back(toy, target, new_count, CAUSE_CALL);
}

void toy_touch(struct toy *toy, size_t first, size_t count)
{
	story_switch_to(toy->story, toy->pid);
	for (size_t page = first; page < first + count; page++) {
		if (!toy->pages[page].mapped || toy->pages[page].presence == PAGE_RESIDENT)
			continue;
		toy->pages[page].presence = PAGE_RESIDENT;
		story_fault(toy->story, toy_address(page), FAULT_WRITTEN, 12);
	}
}

void toy_collapse(struct toy *toy, size_t window)
{
	size_t first = window * WINDOW_PAGES;

	for (size_t page = first; page < first + WINDOW_PAGES - 1; page++)
		if (!joins_next(toy, page))
			return;
	for (size_t page = first; page < first + WINDOW_PAGES; page++) {
		toy->pages[page].presence = PAGE_RESIDENT;
		toy->pages[page].huge = true;
	}
	send_windows(toy, first, WINDOW_PAGES, CAUSE_AUDIT);
}

void toy_reclaim(struct toy *toy, size_t first, size_t count)
{
	demote_edges(toy, first, count);
	for (struct toy_page *page = &toy->pages[first]; page < &toy->pages[first + count];
	     page++) {
		if (page->presence == PAGE_RESIDENT)
			page->presence = page->file ? PAGE_ABSENT : PAGE_SWAPPED;
		page->huge = false;
	}
	send_windows(toy, first, count, CAUSE_AUDIT);
}

int toy_set_up(void **state)
{
	*state = toy_create(story_begin(NULL, NULL), PAGES(256 * MIB));
	return 0;
}

int toy_tear_down(void **state)
{
	struct toy *toy = *state;

	story_end(toy->story);
	free(toy);
	return 0;
}
