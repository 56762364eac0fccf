/* The moments view: who held and had done what at a few dozen moments, for the HTML report. */
#include "view/common/stack_cells.h"
#include "view/views.h"

static const struct column moment_columns[] = {
	{ "time_ns", NULL, COLUMN_TIME },
	{ "rss_bytes", NULL, COLUMN_BYTES },
};

static const struct column stack_columns[] = { { "stack", NULL, COLUMN_ID }, STACK_COLUMNS };

static const struct column held_columns[] = {
	{ "time_ns", NULL, COLUMN_TIME },       { "stack", NULL, COLUMN_ID },
	{ "made_by", NULL, COLUMN_TEXT },       { "resident_bytes", NULL, COLUMN_BYTES },
	{ "mapped_bytes", NULL, COLUMN_BYTES },
};

static const struct column fault_columns[] = {
	{ "time_ns", NULL, COLUMN_TIME }, { "stack", NULL, COLUMN_ID },
	{ "kind", NULL, COLUMN_TEXT },    { "faults", NULL, COLUMN_COUNT },
	{ "bytes", NULL, COLUMN_BYTES },
};

static const struct column file_columns[] = {
	{ "time_ns", NULL, COLUMN_TIME },
	{ "name", NULL, COLUMN_PATH },
	{ "read_bytes", NULL, COLUMN_BYTES },
	{ "write_bytes", NULL, COLUMN_BYTES },
	{ "block_read_bytes", NULL, COLUMN_BYTES },
	{ "block_write_bytes", NULL, COLUMN_BYTES },
	{ "calls", NULL, COLUMN_COUNT },
	{ "call_ns", NULL, COLUMN_DURATION },
};

static const struct column region_columns[] = {
	{ "time_ns", NULL, COLUMN_TIME },   { "pid", NULL, COLUMN_ID },
	{ "comm", NULL, COLUMN_TEXT },      { "start", NULL, COLUMN_ADDRESS },
	{ "end", NULL, COLUMN_ADDRESS },    { "vmas", NULL, COLUMN_COUNT },
	{ "vm_bytes", NULL, COLUMN_BYTES }, { "rss_bytes", NULL, COLUMN_BYTES },
	{ "shades", NULL, COLUMN_TEXT },    { "category", NULL, COLUMN_TEXT },
	{ "perms", NULL, COLUMN_TEXT },     { "name", NULL, COLUMN_PATH },
};

enum {
	MOMENTS,
	STACKS,
	HELD,
	FAULTS,
	FILES,
	REGIONS,
	TABLES
};

static const struct table_schema schemas[TABLES] = {
	{ "moments", "Moments", TABLE_COLUMNS(moment_columns), TABLE_NOT_IN_TEXT },
	{ "moment_stacks", "Stacks of the moments", TABLE_COLUMNS(stack_columns),
	  TABLE_NOT_IN_TEXT },
	{ "moment_held", "Memory held at each moment", TABLE_COLUMNS(held_columns),
	  TABLE_NOT_IN_TEXT },
	{ "moment_faults", "Faults until each moment", TABLE_COLUMNS(fault_columns),
	  TABLE_NOT_IN_TEXT },
	{ "moment_files", "File I/O until each moment", TABLE_COLUMNS(file_columns),
	  TABLE_NOT_IN_TEXT },
	{ "moment_regions", "Regions at the fullest moment", TABLE_COLUMNS(region_columns),
	  TABLE_NOT_IN_TEXT },
};

struct album {
	const struct scene *scene;
	struct table *tables[TABLES];
	struct stack_set listed;
};

static struct cell stack_cell(struct album *album, uint32_t stack)
{
	if (!stack_set_has(&album->listed, stack))
		TABLE_ROW(album->tables[STACKS], cell_uint(stack),
			  STACK_CELLS(album->scene, stack, false));
	stack_set_add(&album->listed, stack);
	return cell_uint(stack);
}

static void add_moment(struct album *album, const struct kept_moment *moment)
{
	struct cell time = cell_uint(moment->time_ns);

	TABLE_ROW(album->tables[MOMENTS], time, resident_cell(album->scene, moment->rss_bytes));
	ARRAY_FOR_EACH(row, &moment->checkpoint.held)
		TABLE_ROW(album->tables[HELD], time, stack_cell(album, row->stack),
			  cell_text(agent_name(row->group)),
			  resident_cell(album->scene, row->amounts[0]), cell_uint(row->amounts[1]));
	ARRAY_FOR_EACH(row, &moment->checkpoint.faulted)
		TABLE_ROW(album->tables[FAULTS], time, stack_cell(album, row->stack),
			  cell_text(fault_kind_name(row->group)), cell_uint(row->amounts[0]),
			  cell_uint(row->amounts[1]));
	ARRAY_FOR_EACH(file, &moment->checkpoint.files)
		TABLE_ROW(album->tables[FILES], time, cell_text(file->name),
			  cell_uint(file->read_bytes), cell_uint(file->write_bytes),
			  cell_uint(file->block_read_bytes), cell_uint(file->block_write_bytes),
			  cell_uint(file->calls), cell_uint(file->call_ns));
}

static void add_regions(struct album *album, const struct kept_moment *moment)
{
	ARRAY_FOR_EACH(picture, &moment->pictures)
		ARRAY_FOR_EACH(region, &picture->regions)
			TABLE_ROW(album->tables[REGIONS], cell_uint(moment->time_ns),
				  cell_uint(picture->pid), cell_text(picture->comm),
				  cell_uint(region->start), cell_uint(region->end),
				  cell_uint(region->sizes.vmas), cell_uint(region->sizes.vm_bytes),
				  resident_cell(album->scene, region->sizes.rss_bytes),
				  cell_text(region->shades),
				  cell_text(category_name(region->category)),
				  cell_text(vma_permissions(region->flags).text),
				  cell_text(region->name));
}

static void render_moments(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	const struct moments *moments = model_moments(context->model);
	struct album album = { .scene = &scene };
	struct kept_moment end = { .time_ns = context->time_ns,
				   .rss_bytes = scene.processes->commons.usage.all.rss_bytes,
				   .checkpoint = checkpoint_take(&context->model->books) };
	const struct kept_moment *fullest = NULL;

	for (size_t i = 0; i < TABLES; i++)
		album.tables[i] = report_add_table(report, &schemas[i]);
	ARRAY_FOR_EACH(moment, &moments->kept) {
		if (moment->time_ns < end.time_ns)
			add_moment(&album, moment);
		fullest = fullest && fullest->rss_bytes >= moment->rss_bytes ? fullest : moment;
	}
	add_moment(&album, &end);
	if (fullest)
		add_regions(&album, fullest);
	table_add_note(album.tables[MOMENTS], "%zu moment%s, which JSON, CSV and HTML hold.",
		       table_row_count(album.tables[MOMENTS]),
		       plural(table_row_count(album.tables[MOMENTS])));
	checkpoint_free(&end.checkpoint);
}

const struct view moments_view = {
	.name = "moments",
	.summary = "stacks and files at a few dozen moments, as --format html follows them",
	.needs_history = true,
	.render = render_moments,
};
