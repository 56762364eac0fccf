#include "import/memory/maps.h"

#include "import/memory/listing.h"
#include "import/memory/maps_list.h"
#include "text/lines.h"

#define PREVIEW_BYTES (256 * KIB)
#define USUAL_PAGE_SIZE (4 * KIB)

bool maps_recognise(struct input *input)
{
	struct listing listing = { 0 };
	struct lines lines;

	lines_init_preview(&lines, input, PREVIEW_BYTES);
	while (lines_next(&lines)) {
		struct maps_line line = listing_parse(&listing, lines.text).line;

		if (!lines.garbled &&
		    (line.kind == MAPS_LINE_MAPPING || line.kind == MAPS_LINE_BROKEN))
			return true;
	}
	return false;
}

/* Only smaps tells of larger pages, and the addresses must bear it out. */
static uint32_t page_size_of(const struct maps_list *list)
{
	uint64_t size = list->kernel_page_size;

	if (size != 16 * KIB && size != 64 * KIB)
		return USUAL_PAGE_SIZE;
	ARRAY_FOR_EACH(mapping, &list->mappings)
		if ((mapping->vma.start | mapping->vma.end) % size)
			return USUAL_PAGE_SIZE;
	return size;
}

static bool send_for_process(const struct event_sink *sink, struct event event)
{
	event.pid = event.tid = MAPS_PID;
	return event_send(sink, &event);
}

static bool send_mapping(const struct event_sink *sink, const struct listed_mapping *mapping)
{
	const struct vma_info *vma = &mapping->vma;
	const struct vmas_event vmas = { .cause = CAUSE_INITIAL,
					 .start = vma->start,
					 .end = vma->end,
					 .count = 1,
					 .vmas = vma };
	const struct resident_size_event size = {
		.start = vma->start,
		.end = vma->end,
		.resident_bytes = mapping->resident_bytes,
		.huge_bytes = MIN(mapping->huge_bytes, mapping->resident_bytes),
		.swapped_bytes = MIN(mapping->swapped_bytes, vma->end - vma->start),
		.hugetlb_bytes = MIN(mapping->hugetlb_bytes, vma->end - vma->start),
	};

	return send_for_process(sink, (struct event){ .type = EVENT_VMAS, .vmas = vmas }) &&
	       (!mapping->sized ||
		send_for_process(sink, (struct event){ .type = EVENT_RESIDENT_SIZE,
						       .resident_size = size }));
}

static bool send_uses(const struct event_sink *sink, const struct maps_list *list)
{
	ARRAY_FOR_EACH(mapping, &list->mappings) {
		struct event event = { .type = EVENT_MAPPING_USE, .mapping_use = mapping->use };

		event.mapping_use.address = mapping->vma.start;
		if ((mapping->use.dirty_bytes || mapping->use.lazy_bytes) &&
		    !send_for_process(sink, event))
			return false;
	}
	return send_for_process(sink, (struct event){ .type = EVENT_PERIOD });
}

static void send_list(const struct event_sink *sink, const struct maps_list *list)
{
	const struct event start = { .type = EVENT_START,
				     .start = { .version = "",
						.kernel = "",
						.architecture = "",
						.page_size = page_size_of(list),
						.sources = SOURCE_MAPPINGS,
						.residency_unknown = true } };
	const struct process_event process = { .origin = PROCESS_ATTACHED, .comm = "" };

	if (!event_send(sink, &start) ||
	    !send_for_process(sink, (struct event){ .type = EVENT_PROCESS, .process = process }))
		return;
	ARRAY_FOR_EACH(mapping, &list->mappings)
		if (!send_mapping(sink, mapping))
			return;
	if (event_send(sink, &(struct event){ .type = EVENT_READY }) &&
	    (!list->has_uses || send_uses(sink, list)))
		event_send(sink, &(struct event){ .type = EVENT_END, .end.reason = END_DURATION });
}

int maps_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
	      struct error *error)
{
	struct maps_list list = { 0 };
	int status = maps_list_read(&list, input, remarks, error);

	if (!status)
		send_list(sink, &list);
	maps_list_clear(&list);
	return status;
}
