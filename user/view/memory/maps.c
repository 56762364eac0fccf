/* The maps view: every VMA, as /proc/PID/maps has it, with its resident size and its faults. */
#include <stdio.h>

#include "view/common/region.h"
#include "view/common/vma_sizes.h"

/* Text has a map of up to this many VMAs whole, and the largest of any other. */
#define SMALL_MAP 32

static const struct column vma_columns[] = {
	{ "pid", NULL, COLUMN_ID },
	{ "start", NULL, COLUMN_ADDRESS },
	{ "end", NULL, COLUMN_ADDRESS },
	{ "perms", NULL, COLUMN_TEXT },
	{ "offset", NULL, COLUMN_OFFSET },
	{ "device", NULL, COLUMN_TEXT },
	{ "inode", NULL, COLUMN_ID },
	{ "name", NULL, COLUMN_PATH },
	{ "deleted", NULL, COLUMN_BOOL },
	{ "category", NULL, COLUMN_TEXT },
	{ "guess", NULL, COLUMN_TEXT },
	{ "locked", NULL, COLUMN_BOOL },
	{ "size_bytes", NULL, COLUMN_BYTES },
	{ "resident_bytes", NULL, COLUMN_BYTES },
	{ "huge_bytes", NULL, COLUMN_BYTES },
	{ "swapped_bytes", NULL, COLUMN_BYTES },
	{ "hugetlb_bytes", NULL, COLUMN_BYTES },
	{ "faults", NULL, COLUMN_COUNT },
	{ "major_faults", NULL, COLUMN_COUNT },
	{ "cow_faults", NULL, COLUMN_COUNT },
	{ "age_ns", NULL, COLUMN_DURATION },
};

static const struct column shown_columns[] = {
	{ NULL, "PID", COLUMN_ID },       { NULL, "START", COLUMN_ADDRESS },
	{ NULL, "SIZE", COLUMN_BYTES },   { NULL, "PERMS", COLUMN_TEXT },
	{ NULL, "RSS", COLUMN_BYTES },    { NULL, "HUGE", COLUMN_BYTES },
	{ NULL, "FAULTS", COLUMN_COUNT }, { NULL, "AGE", COLUMN_DURATION },
	{ NULL, "NAME", COLUMN_PATH },
};

const struct table_schema vmas_table = { "vmas", NULL, TABLE_COLUMNS(vma_columns),
					 TABLE_NOT_IN_TEXT };
static const struct table_schema whole_schema = { "whole_map", "Mappings",
						  TABLE_COLUMNS(shown_columns), SMALL_MAP };
static const struct table_schema largest_schema = { "largest_vmas", "Mappings, the largest first",
						    TABLE_COLUMNS(shown_columns), 0 };

struct entry {
	const struct process *process;
	const struct vma *vma;
	struct vma_sizes sizes;
};

#define SIZE_CELL(entry, field) cell_if((entry)->sizes.known, cell_uint((entry)->sizes.field))

/* That of its oldest part; null if any of it is older than the trace. */
static struct cell age_cell(const struct scene *scene, const struct entry *entry)
{
	const struct range *range = &entry->vma->range;
	uint64_t oldest_ns = UINT64_MAX;
	uint64_t covered = range->start;

	for (const struct creator *creator =
		     range_tree_first(&entry->process->space->creators, range->start, range->end);
	     creator && creator->range.start <= covered;
	     creator = range_tree_next(&creator->range, range->end)) {
		oldest_ns = MIN(oldest_ns, creator->creation.time_ns);
		covered = creator->range.end;
	}
	return cell_if(
		covered >= range->end,
		cell_uint(saturating_subtract(scene_moment_of(scene, entry->process), oldest_ns)));
}

static void add_vma(const struct scene *scene, struct table *table, const struct entry *entry)
{
	const struct space *space = entry->process->space;
	const struct vma *vma = entry->vma;
	char device[24];

	snprintf(device, sizeof(device), "%02x:%02x", DEVICE_MAJOR(vma->device),
		 DEVICE_MINOR(vma->device));
	TABLE_ROW(table, pid_cell(entry->process), cell_uint(vma->range.start),
		  cell_uint(vma->range.end), cell_text(vma_permissions(vma->flags).text),
		  cell_uint(vma->offset), cell_text(device), cell_uint(vma->inode),
		  cell_text(vma->name), cell_uint(!!(vma->flags & VMA_DELETED)),
		  cell_text(category_name(vma->category)),
		  cell_text(region_guess_name(region_guess(space, vma))),
		  cell_uint(!!(vma->flags & VMA_LOCKED)), cell_uint(range_length(&vma->range)),
		  SIZE_CELL(entry, resident_bytes), SIZE_CELL(entry, huge_bytes),
		  SIZE_CELL(entry, swapped_bytes), SIZE_CELL(entry, hugetlb_bytes),
		  fault_cell(scene, vma->counters[VMA_FAULTS]),
		  fault_cell(scene, vma->counters[VMA_MAJOR_FAULTS]),
		  fault_cell(scene, vma->counters[VMA_COPY_FAULTS]), age_cell(scene, entry));
}

static void add_shown_vma(const struct scene *scene, struct table *table, const struct entry *entry)
{
	const struct space *space = entry->process->space;
	const struct vma *vma = entry->vma;

	TABLE_ROW(table, pid_cell(entry->process), cell_uint(vma->range.start),
		  cell_uint(range_length(&vma->range)), cell_text(vma_permissions(vma->flags).text),
		  SIZE_CELL(entry, resident_bytes),
		  cell_if(entry->sizes.known,
			  cell_uint(entry->sizes.huge_bytes + entry->sizes.hugetlb_bytes)),
		  fault_cell(scene, vma->counters[VMA_FAULTS]), age_cell(scene, entry),
		  cell_text(region_label(vma, region_guess(space, vma))));
}

static int largest_first(const void *left, const void *right)
{
	const struct entry *a = left;
	const struct entry *b = right;

	if (a->sizes.resident_bytes != b->sizes.resident_bytes)
		return COMPARE(b->sizes.resident_bytes, a->sizes.resident_bytes);
	if (range_length(&a->vma->range) != range_length(&b->vma->range))
		return COMPARE(range_length(&b->vma->range), range_length(&a->vma->range));
	if (a->process != b->process)
		return COMPARE(a->process->serial, b->process->serial);
	return COMPARE(a->vma->range.start, b->vma->range.start);
}

static void render_maps(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *vmas = report_add_table(report, &vmas_table);
	ARRAY(struct entry) entries = { 0 };

	SCENE_FOR_EACH_PROCESS(process, &scene)
		if (process->space)
			SPACE_FOR_EACH_VMA(vma, process->space)
				ARRAY_PUSH(&entries,
					   (struct entry){
						   process, vma,
						   vma_sizes_of(&scene, process->space, vma) });
	if (context->audience != AUDIENCE_PEOPLE)
		ARRAY_FOR_EACH(entry, &entries)
			add_vma(&scene, vmas, entry);

	struct table *shown = report_add_table(report, entries.count > SMALL_MAP ? &largest_schema
										 : &whole_schema);

	if (context->audience == AUDIENCE_PROGRAMS)
		entries.count = 0;
	if (entries.count > SMALL_MAP)
		ARRAY_SORT(&entries, largest_first);
	ARRAY_FOR_EACH(entry, &entries)
		add_shown_vma(&scene, shown, entry);
	ARRAY_FREE(&entries);
	scene_note_missing_state(&scene, shown, true);
}

const struct view maps_view = {
	.name = "maps",
	.summary = "every mapping, with its resident size and faults",
	.render = render_maps,
};
