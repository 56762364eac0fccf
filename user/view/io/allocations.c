/* The allocations view: pages that the kernel allocated and freed for each thread. */
#include <inttypes.h>

#include "base/units.h"
#include "view/io/scene.h"

static const struct column columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "tid", "TID", COLUMN_ID },
	{ "comm", "COMMAND", COLUMN_TEXT },
	{ "allocated_pages", "ALLOCATED", COLUMN_COUNT },
	{ "freed_pages", "FREED", COLUMN_COUNT },
	{ "net_bytes", "NET", COLUMN_BYTE_CHANGE },
};

static const struct table_schema allocations_table = { "allocations",
						       "Pages allocated and freed by thread",
						       TABLE_COLUMNS(columns), 0 };

static bool used_pages(const struct io_usage *usage)
{
	return usage->allocated_pages || usage->freed_pages;
}

static int most_allocated_first(const void *left, const void *right)
{
	const struct ledger_row *a = *(const void *const *)left;
	const struct ledger_row *b = *(const void *const *)right;
	int order = COMPARE(b->usage.allocated_pages, a->usage.allocated_pages);

	return order ? order : io_busiest_first(left, right);
}

#define PAGE_CELLS(usage, page_size)                                                               \
	cell_uint((usage)->allocated_pages), cell_uint((usage)->freed_pages),                      \
		cell_int((int64_t)(((usage)->allocated_pages - (usage)->freed_pages) *             \
				   (page_size)))

static void render_allocations(const struct view_context *context, struct report *report)
{
	struct io_scene scene = io_scene_of(context, report);
	struct table *table = io_table_add(&scene, &allocations_table);
	const struct ledger *threads = &scene.io->tasks.threads;
	uint64_t page_size = scene.trace->start.page_size;
	io_rows rows = { 0 };

	io_note_unavailable(&scene, table, SOURCE_ALLOCATIONS, "Page allocations");
	if (!table->notes.count)
		table_add_note(table, "%" PRIu64 " pages of %s allocated, %" PRIu64 " freed.",
			       scene.io->total.allocated_pages, units_bytes(page_size).text,
			       scene.io->total.freed_pages);
	io_rows_gather(&rows, threads, used_pages);
	ARRAY_SORT(&rows, most_allocated_first);
	ARRAY_FOR_EACH(item, &rows) {
		const struct io_thread *thread = *item;

		TABLE_ROW(table, cell_uint(thread->process->pid), io_nonzero_cell(thread->tid),
			  cell_text(io_thread_comm(thread)),
			  PAGE_CELLS(&thread->row.usage, page_size));
	}
	ARRAY_FREE(&rows);
	if (used_pages(&threads->others))
		TABLE_ROW(table, cell_null(), cell_null(), cell_text("others"),
			  PAGE_CELLS(&threads->others, page_size));
	io_table_show(table);
}

const struct view allocations_view = {
	.name = "allocations",
	.summary = "pages allocated and freed by thread",
	.sources = SOURCE_ALLOCATIONS,
	.render = render_allocations,
};
