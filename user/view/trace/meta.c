/* The meta view: where and how the trace was taken, for programs that read the other tables. */
#include "event/names.h"
#include "view/common/scene.h"

static const struct column columns[] = {
	{ "version", NULL, COLUMN_TEXT },         { "kernel", NULL, COLUMN_TEXT },
	{ "architecture", NULL, COLUMN_TEXT },    { "page_size", NULL, COLUMN_BYTES },
	{ "cpus", NULL, COLUMN_COUNT },           { "monotonic_ns", NULL, COLUMN_DURATION },
	{ "realtime_ns", NULL, COLUMN_DURATION }, { "interval_ns", NULL, COLUMN_DURATION },
	{ "max_map_count", NULL, COLUMN_COUNT },  { "events", NULL, COLUMN_LIST },
	{ "stacks", NULL, COLUMN_TEXT },          { "stacks_per_second", NULL, COLUMN_COUNT },
	{ "light", NULL, COLUMN_BOOL },
};

const struct table_schema meta_table = { "meta", NULL, TABLE_COLUMNS(columns), TABLE_NOT_IN_TEXT };

static struct cell known_number(uint64_t value)
{
	return cell_if(value, cell_uint(value));
}

static struct cell known_text(const char *text)
{
	return cell_if(*text, cell_text(text));
}

static void render_meta(const struct view_context *context, struct report *report)
{
	const struct start_event *start = &model_trace(context->model)->start;
	const char *sources[SOURCE_COUNT];
	uint32_t count = 0;

	for (unsigned bit = 0; bit < SOURCE_COUNT; bit++)
		if (start->sources & 1U << bit)
			sources[count++] = source_name(1U << bit);
	TABLE_ROW(report_add_table(report, &meta_table), known_text(start->version),
		  known_text(start->kernel), known_text(start->architecture),
		  cell_uint(start->page_size), known_number(start->cpus),
		  known_number(start->monotonic_ns), known_number(start->realtime_ns),
		  cell_uint(start->interval_ns), known_number(start->max_map_count),
		  cell_list(sources, count), cell_text(stack_mode_name(start->stacks)),
		  cell_if(start->stacks == STACKS_SAMPLED, cell_uint(start->stacks_per_second)),
		  cell_uint(start->light));
}

const struct view meta_view = {
	.name = "meta",
	.summary = "the machine, the clocks and the options of the trace",
	.render = render_meta,
};
