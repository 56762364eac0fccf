#include "capture/memory/memory.h"

#include <assert.h>

#include "capture/memory/fault_events.h"
#include "capture/memory/samples.h"
#include "capture/memory/touches.h"
#include "capture/ring/emit.h"

static_assert(RECORD_WINDOW_PAGES == WINDOW_PAGES, "a record's bitmaps become an event's");

void decode_name(struct capture *capture, const struct record *header)
{
	names_add(&capture->names, (const void *)header, capture->probes.shared->announced_names);
}

void decode_map_call(struct capture *capture, const struct record *header)
{
	const struct map_call_record *record = (const void *)header;
	struct event event;

	event_from_record(&event, EVENT_MAP_CALL, header);
	samples_claim(capture, &event, header);
	event.map_call = (struct map_call_event){
		.call = record->call,
		.error = record->error,
		.address = record->address,
		.length = record->length,
		.new_address = record->new_address,
		.new_length = record->new_length,
		.protection = record->protection,
		.flags = record->flags,
		.latency_ns = record->latency_ns,
		.instruction = record->instruction,
		.minor_faults = record->minor_faults,
		.major_faults = record->major_faults,
	};
	capture_emit(capture, &event);
}

static uint32_t flags_of(const struct vma_entry *entry, enum change_cause cause)
{
	static const struct {
		uint32_t kernel, ours;
	} pairs[] = {
		{ VM_READ, VMA_READ },
		{ VM_WRITE, VMA_WRITE },
		{ VM_EXEC, VMA_EXEC },
		{ VM_MAYSHARE, VMA_SHARED },
		{ VM_LOCKED, VMA_LOCKED },
		{ VM_GROWSDOWN, VMA_GROWS_DOWN },
		{ VM_HUGETLB, VMA_HUGETLB },
		{ VM_HUGEPAGE, VMA_WANTS_HUGE },
		{ VM_NOHUGEPAGE, VMA_NEVER_HUGE },
	};
	uint32_t flags = entry->marks & MARK_FILE ? VMA_FILE : 0;

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		flags |= entry->vm_flags & pairs[i].kernel ? pairs[i].ours : 0;
	/* fork copies only the page tables that faults could not fill again from a file. */
	if (cause == CAUSE_FORK &&
	    (entry->marks & MARK_HAS_PRIVATE_PAGES || entry->vm_flags & VM_MIXEDMAP))
		flags |= VMA_PAGES_INHERITED;
	return flags;
}

/* These two labels outrank the name that a process gives to anonymous memory. */
static const char *label_of(const struct capture *capture, const struct vma_entry *entry,
			    const struct kernel_name *name)
{
	if (entry->marks & MARK_FILE ||
	    (name && strncmp(name->text, "[anon:", strlen("[anon:")) != 0))
		return NULL;
	if (entry->marks &
	    (capture->heap_takes_neighbours ? MARK_TOUCHES_HEAP : MARK_OVERLAPS_HEAP))
		return "[heap]";
	return entry->marks & MARK_STACK ? "[stack]" : NULL;
}

static struct vma_info describe_vma(struct capture *capture, const struct vma_entry *entry,
				    enum change_cause cause)
{
	const struct kernel_name *name =
		entry->name_key ? names_by_key(&capture->names, entry->name_key) : NULL;
	struct vma_info vma = {
		.start = entry->start,
		.end = entry->end,
		.offset = entry->marks & MARK_FILE ? entry->page_offset << capture->page_shift : 0,
		.flags = flags_of(entry, cause) | (name && name->deleted ? VMA_DELETED : 0),
		.device = name ? name->device : 0,
		.inode = name ? name->inode : 0,
		.name = label_of(capture, entry, name)
				?: name ? name->text
					: "",
	};

	if (entry->name_key && !name)
		capture->doubts |= DOUBT_VMAS;
	return vma;
}

static void note_code(struct capture *capture, const struct vmas_record *record,
		      const struct vma_info *vma)
{
	uint32_t pid = record->header.pid;
	const struct traced_process *child =
		record->cause == CAUSE_FORK ? processes_find(capture, pid) : NULL;

	if (child)
		stacks_note_inherited_mapping(capture->stacks, pid, child->parent_pid, vma);
	else
		stacks_note_mapping(capture->stacks, pid, vma);
}

void decode_vmas(struct capture *capture, const struct record *header)
{
	const struct vmas_record *record = (const void *)header;
	struct vma_info vmas[VMAS_PER_RECORD];
	struct event event;

	if (record->start == record->end)
		return;
	for (uint32_t i = 0; i < record->count; i++) {
		vmas[i] = describe_vma(capture, &record->vmas[i], record->cause);
		if (capture->stacks && vmas[i].flags & VMA_EXEC && vmas[i].flags & VMA_FILE)
			note_code(capture, record, &vmas[i]);
	}
	event_from_record(&event, EVENT_VMAS, header);
	event.vmas = (struct vmas_event){ record->cause, record->start, record->end, record->count,
					  vmas };
	capture_emit(capture, &event);
}

/* The bits of one word that lie from bit @first up to bit @end of the whole bitmap. */
static uint64_t word_mask(unsigned word, uint64_t first, uint64_t end)
{
	uint64_t low = word * UINT64_C(64);

	if (end <= low || first >= low + 64)
		return 0;
	return UINT64_MAX << (MAX(first, low) - low) &
	       UINT64_MAX >> (low + 64 - MIN(end, low + 64));
}

/* The probes list whole groups of pages, some of which lie outside the range. */
static void list_pages(const struct capture *capture, const struct pages_record *record,
		       struct pages_event *pages)
{
	uint64_t first = (pages->start >> capture->page_shift) % WINDOW_PAGES;
	uint64_t end = first + ((pages->end - pages->start) >> capture->page_shift);

	memcpy(pages->resident, record->resident, sizeof(pages->resident));
	memcpy(pages->swapped, record->swapped, sizeof(pages->swapped));
	for (unsigned word = 0; word < WINDOW_WORDS; word++) {
		pages->resident[word] &= word_mask(word, first, end);
		pages->swapped[word] &= word_mask(word, first, end);
		if (pages->resident[word] | pages->swapped[word])
			pages->state = PAGES_LISTED;
	}
}

void decode_pages(struct capture *capture, const struct record *header)
{
	const struct pages_record *record = (const void *)header;
	struct event event;

	if (record->cause == CAUSE_TOUCHED)
		return touches_decode(capture, record);
	event_from_record(&event, EVENT_PAGES, header);
	if (record->start < record->mapped_start) {
		event.pages = (struct pages_event){ .cause = record->cause,
						    .state = PAGES_ABSENT,
						    .start = record->start,
						    .end = record->mapped_start };
		capture_emit(capture, &event);
	}
	if (record->mapped_start == record->end)
		return;
	event.pages = (struct pages_event){
		.cause = record->cause,
		.state = record->huge_shift ? PAGES_HUGE : PAGES_ABSENT,
		.start = record->mapped_start,
		.end = record->end,
		.entry_shift = record->huge_shift,
	};
	if (!record->huge_shift)
		list_pages(capture, record, &event.pages);
	capture_emit(capture, &event);
}

void decode_fault(struct capture *capture, const struct record *header)
{
	const struct fault_record *record = (const void *)header;
	struct event event;

	bool is_sample = capture->options.light && !(record->flags & FAULT_MAJOR);

	capture->fault_events->faults += !is_sample;
	event_from_record(&event, EVENT_FAULT, header);
	samples_claim(capture, &event, header);
	event.fault = (struct fault_event){
		record->address,    record->flags,          record->entry_shift,
		record->latency_ns, record->resident_pages, is_sample ? LIGHT_FAULT_PERIOD - 1 : 0
	};
	capture_emit(capture, &event);
}

void decode_wait(struct capture *capture, const struct record *header)
{
	const struct wait_record *record = (const void *)header;
	struct event event;

	event_from_record(&event, EVENT_WAIT, header);
	samples_claim(capture, &event, header);
	event.wait = (struct wait_event){ record->cause, record->duration_ns };
	capture_emit(capture, &event);
}
