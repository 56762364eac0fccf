#include "model/story.h"

#include <sys/mman.h>

const struct start_event story_usual_start = {
	.version = "1.0",
	.kernel = "6.1.0",
	.architecture = "x86_64",
	.page_size = PAGE,
	.cpus = 2,
	.interval_ns = NS_PER_SECOND,
	.tick_ns = NS_PER_SECOND,
	.max_map_count = 65530,
	.sources = SOURCES_DEFAULT,
	.stacks = STACKS_SAMPLED,
	.stacks_per_second = 1000,
};

struct story *story_begin(const struct model_options *options, const struct start_event *start)
{
	struct story *story = NEW(struct story);

	story->model = model_create(options ? options : &(struct model_options){ 0 });
	story->filter = options ? options->filter : (struct filter){ 0 };
	STORY_SEND(story, EVENT_START, .start = start ? *start : story_usual_start);
	story_switch_to(story, TARGET);
	STORY_SEND(story, EVENT_PROCESS, .process = { PROCESS_ATTACHED, .comm = "target" });
	return story;
}

void story_end(struct story *story)
{
	report_clear(&story->report);
	model_destroy(story->model);
	free(story);
}

static struct view_context context_of(const struct story *story)
{
	return (struct view_context){ .model = story->model,
				      .filter = &story->filter,
				      .time_ns = story->now_ns,
				      .final = !story->in_interval,
				      .tlb_entries = story->tlb_entries };
}

void story_send(struct story *story, struct event event)
{
	struct view_context context = context_of(story);

	event.time_ns = story->now_ns;
	event.pid = story->pid;
	event.tid = story->tid;
	if (event.type == EVENT_FAULT || event.type == EVENT_MAP_CALL ||
	    event.type == EVENT_HEAP_BLOCK || event.type == EVENT_WAIT)
		event.stack = story->stack;
	if (story->stream && !story->streamed)
		story->streamed = report_add_table(&story->report, story->stream->stream_schema);
	if (story->stream)
		story->stream->stream(&context, &event, story->streamed);
	if (story->tap.accept)
		event_send(&story->tap, &event);
	model_apply(story->model, &event);
	story->events++;
}

void story_switch_to(struct story *story, uint32_t pid)
{
	story->pid = story->tid = pid;
}

void story_spawn(struct story *story, uint32_t pid, bool shares_space, bool hidden)
{
	uint32_t parent = story->pid;

	story_switch_to(story, pid);
	STORY_SEND(
		story, EVENT_PROCESS,
		.process = { PROCESS_FORKED, parent, shares_space ? parent : 0, hidden, "child" });
}

uint32_t story_use_stack(struct story *story, const char *const *frames)
{
	uint32_t depth = 0;

	while (frames[depth])
		depth++;
	story->stack = ++story->stacks;
	STORY_SEND(story, EVENT_STACK,
		   .stack_definition = { story->stack, depth, .frames = frames });
	return story->stack;
}

void story_vma(struct story *story, enum change_cause cause, struct vma_info vma)
{
	vma.name = vma.name ? vma.name : "";
	STORY_SEND(story, EVENT_VMAS, .vmas = { cause, vma.start, vma.end, 1, &vma });
}

void story_pages(struct story *story, enum change_cause cause, enum page_state state,
		 uint64_t start, uint64_t end, uint32_t entry_shift)
{
	struct pages_event pages = { cause, state, start, end, .entry_shift = entry_shift };

	for (uint64_t page = start / PAGE; state == PAGES_LISTED && page < end / PAGE; page++)
		pages.resident[page % WINDOW_PAGES / 64] |= UINT64_C(1) << page % 64;
	STORY_SEND(story, EVENT_PAGES, .pages = pages);
}

void story_fault(struct story *story, uint64_t address, uint32_t flags, uint32_t entry_shift)
{
	STORY_SEND(story, EVENT_FAULT, .fault = { address, flags, .entry_shift = entry_shift });
}

void story_mmap(struct story *story, uint64_t start, uint64_t size)
{
	STORY_SEND(story, EVENT_MAP_CALL,
		   .map_call = { MAP_CALL_MMAP, .address = start, .length = size,
				 .protection = PROT_READ | PROT_WRITE,
				 .flags = MAP_PRIVATE | MAP_ANONYMOUS });
	story_vma(story, CAUSE_CALL, (struct vma_info){ start, start + size, .flags = ANON_RW });
}

void story_touch(struct story *story, uint64_t start, uint64_t size)
{
	for (uint64_t at = start; at < start + size; at += PAGE)
		story_fault(story, at, FAULT_WRITTEN, SMALLEST_PAGE_SHIFT);
}

void story_munmap(struct story *story, uint64_t start, uint64_t size)
{
	STORY_SEND(story, EVENT_MAP_CALL,
		   .map_call = { MAP_CALL_MUNMAP, .address = start, .length = size });
	STORY_SEND(story, EVENT_VMAS, .vmas = { CAUSE_CALL, start, start + size, 0, NULL });
}

const struct table *story_table(struct story *story, const char *view, const char *table)
{
	const struct view *found = view_find(view);
	struct view_context context = context_of(story);

	if (!found)
		found = strcmp(view, "meta") == 0 ? &meta_view : &health_view;
	assert_string_equal(found->name, view);
	report_clear(&story->report);
	story->streamed = NULL;
	found->render(&context, &story->report);
	assert_non_null(report_find_table(&story->report, table));
	return report_find_table(&story->report, table);
}

static const struct cell *cell_at(const struct table *table, size_t row, const char *key)
{
	const struct cell *cell = table_cell(table, row, key);

	if (!cell) {
		fail_msg("%s has no %s in row %zu", table->schema->name, key, row);
		abort();
	}
	return cell;
}

int64_t number_at(const struct table *table, size_t row, const char *key)
{
	const struct cell *cell = cell_at(table, row, key);

	assert_true(cell->kind == CELL_UNSIGNED || cell->kind == CELL_SIGNED);
	return cell->signed_value;
}

double real_at(const struct table *table, size_t row, const char *key)
{
	assert_int_equal(cell_at(table, row, key)->kind, CELL_REAL);
	return cell_at(table, row, key)->real_value;
}

const char *text_at(const struct table *table, size_t row, const char *key)
{
	assert_int_equal(cell_at(table, row, key)->kind, CELL_TEXT);
	return cell_at(table, row, key)->text;
}

bool is_null_at(const struct table *table, size_t row, const char *key)
{
	return cell_at(table, row, key)->kind == CELL_NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

size_t row_with(const struct table *table, const char *key, const char *text)
{
	for (size_t row = 0; row < table_row_count(table); row++) {
		const struct cell *cell = cell_at(table, row, key);

		if (cell->kind == CELL_TEXT && starts_with(cell->text, text))
			return row;
		for (uint32_t i = 0; cell->kind == CELL_LIST && i < cell->list_length; i++)
			if (starts_with(cell->list[i], text))
				return row;
	}
	fail_msg("%s has no row with %s under %s", table->schema->name, text, key);
	return 0;
}

int64_t column_sum(const struct table *table, const char *key)
{
	int64_t sum = 0;

	for (size_t row = 0; row < table_row_count(table); row++)
		sum += is_null_at(table, row, key) ? 0 : number_at(table, row, key);
	return sum;
}

bool has_note(const struct table *table, const char *part)
{
	ARRAY_FOR_EACH(note, &table->notes)
		if (strstr(*note, part))
			return true;
	return false;
}
