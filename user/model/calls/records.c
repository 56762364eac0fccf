#include "model/calls/records.h"

#include "base/cleanup.h"

#define BATCH_RECORDS 32
#define CACHE_LINE_BYTES 64

void records_visit(const struct call_model *calls, const struct call_stack *stack,
		   record_visitor *visit, void *context)
{
	const struct call_record *records = stack->records.items;
	AUTO_FREE uint32_t *handed_down = xcalloc(stack->records.count, sizeof(*handed_down));

	for (size_t i = 0; i < stack->records.count; i++) {
		const struct call_record *record = &records[i];
		uint32_t above = record->caller == NO_CALLER ? 0 : handed_down[record->caller];

		handed_down[i] = tags_union(calls->tags, above, record->own_tags);
		if (record->outcome == CALL_UNCOUNTED)
			continue;

		uint32_t tags =
			tags_of_call(calls->tags, record->own_tags, above, record->tags_below);

		if (tags_satisfy(calls->tags, tags, &calls->options->calls.tags))
			visit(context, record, tag_table_set(calls->tags, tags));
	}
}

/* Groups are many and scattered. Fetching a batch of them at once hides most of the wait. */
struct batch {
	struct call_model *calls;
	size_t count;
	struct {
		const struct call_record *record;
		struct call_group *group;
	} items[BATCH_RECORDS];
};

static void count_batch(struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct call_record *record = batch->items[i].record;
		struct call_group *group = batch->items[i].group;

		/* The limit is for the function, however many CPUs and tags divide it. */
		if (record->outcome == CALL_TIMED &&
		    ++record->function->timed_calls > DISTRIBUTION_EXACT_VALUES) {
			distribution_coarsen(&group->self);
			distribution_coarsen(&group->cum);
		}
		call_group_add(group, record);
	}
	batch->count = 0;
}

static void add_to_batch(void *context, const struct call_record *record,
			 const struct tag_set *tags)
{
	struct batch *batch = context;

	if (record->outcome == CALL_OPEN)
		return;

	struct call_group *group =
		group_table_row(&batch->calls->groups, record->function, record->cpu, tags);

	for (size_t offset = 0; offset < sizeof(*group); offset += CACHE_LINE_BYTES)
		__builtin_prefetch((char *)group + offset);
	batch->items[batch->count].record = record;
	batch->items[batch->count++].group = group;
	if (batch->count == BATCH_RECORDS)
		count_batch(batch);
}

void records_count_ended(struct call_model *calls, struct call_stack *stack)
{
	struct batch batch;

	batch.calls = calls;
	batch.count = 0;
	records_visit(calls, stack, add_to_batch, &batch);
	count_batch(&batch);
	records_drop_ended(stack);
}

void records_drop_ended(struct call_stack *stack)
{
	for (uint32_t depth = 0; depth < stack->frames.count; depth++) {
		struct call_frame *frame = &stack->frames.items[depth];
		struct call_record record = *record_of(stack, frame);

		if (record.caller != NO_CALLER)
			record.caller = depth - 1;
		frame->record = depth;
		*record_of(stack, frame) = record;
	}
	stack->records.count = stack->frames.count;
}
