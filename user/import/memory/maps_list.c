#include "import/memory/maps_list.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "import/memory/listing.h"
#include "text/lines.h"

struct gatherer {
	struct maps_list *list;
	const char *name;
	struct remarks *remarks;
	struct lines lines;
	struct listing listing;
	ARRAY(size_t) readings;         /* where each starts in the list; a file may hold several */
	struct listed_mapping *current; /* which details belong to, or NULL */
	bool begun;
	/* The run of other text since the last mapping. It is a fault only if a mapping follows. */
	uint64_t first_stray, last_stray;
	uint64_t stack_end;
};

static void complain(struct gatherer *gatherer, uint64_t line, const char *problem)
{
	gatherer->remarks->damaged = true;
	remarks_add(gatherer->remarks, "%s: line %" PRIu64 " is left out: %s", gatherer->name, line,
		    problem);
}

/* A shell's prompt, a comment or a Markdown fence. */
static bool is_decoration(const char *text)
{
	text += strspn(text, " \t>");
	return strchr("#$%`~", *text) || strchr("#$%>", text[strlen(text) - 1]) ||
	       strstr(text, "$ ") || strstr(text, "# ") || strstr(text, "/proc/");
}

static void report_strays(struct gatherer *gatherer, bool inside)
{
	uint64_t first = gatherer->first_stray;
	AUTO_FREE char *which = NULL;

	if (!first)
		return;
	which = first == gatherer->last_stray ? xasprintf("line %" PRIu64 " is", first)
					      : xasprintf("lines %" PRIu64 " to %" PRIu64 " are",
							  first, gatherer->last_stray);
	gatherer->remarks->damaged |= inside;
	remarks_add(gatherer->remarks, "%s: %s left out: not in the form of /proc/PID/maps",
		    gatherer->name, which);
	gatherer->first_stray = 0;
}

static int check_whole_file(struct gatherer *gatherer, const struct vma_info *vma,
			    struct error *error)
{
	if (strcmp(vma->name, "[rollup]") == 0)
		return error_set(error, "%s is smaps_rollup, which lists no mappings; use smaps",
				 gatherer->name);
	if (gatherer->list->mappings.count == MAPS_MAX_MAPPINGS)
		return error_set(error, "%s has more than %d mappings, which is the limit",
				 gatherer->name, MAPS_MAX_MAPPINGS);
	if (strcmp(vma->name, "[stack]") != 0)
		return 0;
	if (gatherer->stack_end && gatherer->stack_end != vma->end)
		return error_set(error,
				 "%s: line %" PRIu64
				 " has a second [stack], so the file holds several "
				 "processes; give one at a time",
				 gatherer->name, gatherer->lines.number);
	gatherer->stack_end = vma->end;
	return 0;
}

/* Each reading of a map starts with the same lowest mapping. */
static void note_reading(struct gatherer *gatherer, const struct vma_info *vma)
{
	const struct maps_list *list = gatherer->list;

	if (!list->mappings.count ||
	    (vma->start == list->mappings.items[0].vma.start &&
	     vma->start < list->mappings.items[list->mappings.count - 1].vma.start))
		ARRAY_PUSH(&gatherer->readings, list->mappings.count);
}

static int add_mapping(struct gatherer *gatherer, const struct listing_line *parsed,
		       struct error *error)
{
	const struct vma_info *vma = &parsed->line.vma;
	struct maps_list *list = gatherer->list;
	struct listed_mapping mapping = { .vma = *vma,
					  .line = gatherer->lines.number,
					  .sized = parsed->sized,
					  .resident_bytes = parsed->resident_bytes };

	if (check_whole_file(gatherer, vma, error))
		return -1;
	if (strcmp(vma->name, "[vsyscall]") == 0)
		return 0;
	if (vma->end > ADDRESS_LIMIT) {
		complain(gatherer, mapping.line, "its addresses are not in user space");
		return 0;
	}
	note_reading(gatherer, vma);
	mapping.vma.name = xstrdup(vma->name);
	ARRAY_PUSH(&list->mappings, mapping);
	gatherer->current = &list->mappings.items[list->mappings.count - 1];
	return 0;
}

static void add_detail(struct gatherer *gatherer, const char *key, const char *value)
{
	struct listed_mapping *mapping = gatherer->current;
	uint64_t *page_size = &gatherer->list->kernel_page_size;
	bool resident = strcmp(key, "Rss") == 0;
	bool swapped = strcmp(key, "Swap") == 0;
	bool huge = !strcmp(key, "AnonHugePages") || !strcmp(key, "ShmemPmdMapped") ||
		    !strcmp(key, "FilePmdMapped");
	bool hugetlb = !strcmp(key, "Shared_Hugetlb") || !strcmp(key, "Private_Hugetlb");
	uint64_t bytes;

	if (strcmp(key, "VmFlags") == 0)
		mapping->vma.flags |= maps_line_flags(value);
	if (strcmp(key, "KernelPageSize") == 0 && maps_line_size(value, &bytes))
		*page_size = *page_size ? MIN(*page_size, bytes) : bytes;
	maps_line_add_use(key, value, &mapping->use);
	gatherer->list->has_uses |= strcmp(key, "Private_Dirty") == 0;
	if (!resident && !swapped && !huge && !hugetlb)
		return;
	if (!maps_line_size(value, &bytes)) {
		complain(gatherer, gatherer->lines.number, "expected a size such as 12 kB");
	} else if (bytes > mapping->vma.end - mapping->vma.start) {
		complain(gatherer, gatherer->lines.number, "the size exceeds its mapping's");
	} else if (resident && mapping->sized) {
		complain(gatherer, gatherer->lines.number,
			 "the mapping that it belongs to is missing");
		gatherer->current = NULL;
	} else if (resident) {
		mapping->sized = true;
		mapping->resident_bytes = bytes;
	} else if (hugetlb) {
		mapping->hugetlb_bytes += bytes;
	} else {
		*(huge ? &mapping->huge_bytes : &mapping->swapped_bytes) += bytes;
	}
}

static int add_line(struct gatherer *gatherer, struct error *error)
{
	struct lines *lines = &gatherer->lines;
	struct listing_line parsed = listing_parse(&gatherer->listing, lines->text);
	struct maps_line line = parsed.line;

	if (lines->garbled) {
		line.kind = MAPS_LINE_BROKEN;
		line.problem = "it is too long, or is not text";
	}
	if (line.kind == MAPS_LINE_DETAIL && gatherer->current)
		add_detail(gatherer, line.key, line.value);
	if (line.kind == MAPS_LINE_OTHER && !is_decoration(lines->text)) {
		gatherer->first_stray =
			gatherer->first_stray ? gatherer->first_stray : lines->number;
		gatherer->last_stray = lines->number;
	}
	if (line.kind != MAPS_LINE_MAPPING && line.kind != MAPS_LINE_BROKEN)
		return 0;
	report_strays(gatherer, gatherer->begun);
	gatherer->begun = true;
	gatherer->current = NULL;
	if (line.kind == MAPS_LINE_MAPPING)
		return add_mapping(gatherer, &parsed, error);
	complain(gatherer, lines->number, line.problem);
	return 0;
}

static int compare_mappings(const void *left, const void *right)
{
	const struct listed_mapping *a = left, *b = right;

	return a->vma.start != b->vma.start ? COMPARE(a->vma.start, b->vma.start)
					    : COMPARE(a->line, b->line);
}

static bool repeats(const struct vma_info *a, const struct vma_info *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       !((a->flags ^ b->flags) & VMA_PERMISSIONS) && strcmp(a->name, b->name) == 0;
}

/* The kernel lists a changing map in pieces, which may overlap. The later line is the truer one. */
static void settle_overlap(struct gatherer *gatherer, struct listed_mapping *kept,
			   struct listed_mapping *dropped)
{
	bool same = repeats(&kept->vma, &dropped->vma);

	if (same ? dropped->sized : dropped->line > kept->line) {
		struct listed_mapping better = *dropped;

		*dropped = *kept;
		*kept = better;
	}
	if (!same)
		remarks_add(gatherer->remarks,
			    "%s: line %" PRIu64 " is left out: the later line %" PRIu64
			    " overlaps it",
			    gatherer->name, dropped->line, kept->line);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of names that were swapped */
	free((void *)dropped->vma.name);
}

static void drop_overlaps(struct gatherer *gatherer)
{
	struct maps_list *list = gatherer->list;
	size_t kept = 0;

	ARRAY_FOR_EACH(next, &list->mappings) {
		if (kept && list->mappings.items[kept - 1].vma.end > next->vma.start)
			settle_overlap(gatherer, &list->mappings.items[kept - 1], next);
		else
			list->mappings.items[kept++] = *next;
	}
	list->mappings.count = kept;
}

static bool all_readings_agree(const struct gatherer *gatherer)
{
	const struct listed_mapping *mappings = gatherer->list->mappings.items;
	size_t length = gatherer->readings.items[1];

	for (size_t i = length; i < gatherer->list->mappings.count; i++)
		if (!repeats(&mappings[i].vma, &mappings[i % length].vma))
			return false;
	return true;
}

/* Readings that differ are of different moments, and would add up to a map that never was. */
static void keep_one_reading(struct gatherer *gatherer)
{
	struct maps_list *list = gatherer->list;
	struct listed_mapping *mappings = list->mappings.items;
	size_t count = gatherer->readings.count;

	if (count < 2 || all_readings_agree(gatherer))
		return;

	size_t first = gatherer->readings.items[count - 1];
	size_t end = list->mappings.count;

	if (mappings[end - 1].vma.end < mappings[first - 1].vma.end) { /* the last is cut off */
		end = first;
		first = gatherer->readings.items[count - 2];
	}
	remarks_add(gatherer->remarks,
		    "%s holds %zu readings of the map; showing the one from line %" PRIu64
		    ". To compare them, save each apart and run vmbpf diff",
		    gatherer->name, count, mappings[first].line);
	for (size_t i = 0; i < list->mappings.count; i++)
		if (i < first || i >= end)
			free((void *)mappings[i].vma.name);
	list->mappings.count = end - first;
	memmove(mappings, mappings + first, list->mappings.count * sizeof(*mappings));
}

int maps_list_read(struct maps_list *list, struct input *input, struct remarks *remarks,
		   struct error *error)
{
	struct gatherer gatherer = { .list = list, .name = input->name, .remarks = remarks };
	int status = 0;

	lines_init(&gatherer.lines, input);
	while (!status && lines_next(&gatherer.lines))
		status = add_line(&gatherer, error);
	keep_one_reading(&gatherer);
	ARRAY_FREE(&gatherer.readings);
	if (status)
		return -1;
	report_strays(&gatherer, false);
	if (gatherer.listing.lacks_permissions)
		remarks_add(remarks, "%s gives no permissions, so its mappings are shown as rw-p",
			    input->name);
	ARRAY_SORT(&list->mappings, compare_mappings);
	drop_overlaps(&gatherer);
	if (list->mappings.count)
		return 0;
	if (remarks->count)
		return error_set(error, "no mapping could be read; %s", remarks->lines[0].message);
	return error_set(error, "%s lists no mappings", input->name);
}

void maps_list_clear(struct maps_list *list)
{
	ARRAY_FOR_EACH(mapping, &list->mappings)
		free((void *)mapping->vma.name);
	ARRAY_FREE(&list->mappings);
}
