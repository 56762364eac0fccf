#include "model/timeline/checkpoint.h"

#include "model/io/state.h"

static int by_stack(const void *left, const void *right)
{
	const struct checkpoint_stack *a = left;
	const struct checkpoint_stack *b = right;

	return COMPARE(a->stack, b->stack) ?: COMPARE(a->group, b->group);
}

static int largest_first(const void *left, const void *right)
{
	const struct checkpoint_stack *a = left;
	const struct checkpoint_stack *b = right;

	return COMPARE(b->amounts[0], a->amounts[0]) ?: by_stack(a, b);
}

/* Merges the rows of one stack, and keeps the largest. */
static checkpoint_stacks condense(checkpoint_stacks rows)
{
	checkpoint_stacks kept = { 0 };
	size_t count = 0;

	ARRAY_SORT(&rows, by_stack);
	ARRAY_FOR_EACH(row, &rows) {
		if (!count || by_stack(row, &rows.items[count - 1]) != 0) {
			rows.items[count++] = *row;
			continue;
		}
		rows.items[count - 1].amounts[0] += row->amounts[0];
		rows.items[count - 1].amounts[1] += row->amounts[1];
	}
	rows.count = count;
	ARRAY_SORT(&rows, largest_first);
	for (size_t i = 0; i < MIN(count, CHECKPOINT_STACKS); i++)
		ARRAY_PUSH(&kept, rows.items[i]);
	ARRAY_FREE(&rows);
	return kept;
}

static int busiest_first(const void *left, const void *right)
{
	const struct ledger_row *a = *(const void *const *)left;
	const struct ledger_row *b = *(const void *const *)right;

	return COMPARE(io_usage_weight(&b->usage), io_usage_weight(&a->usage))
		       ?: COMPARE(a->number, b->number);
}

static void take_files(struct checkpoint *checkpoint, const struct ledger *ledger)
{
	ARRAY(const void *) files = { 0 };

	for (const struct io_file *file = NULL; (file = ledger_next(ledger, file));)
		if (io_usage_weight(&file->row.usage))
			ARRAY_PUSH(&files, file);
	ARRAY_SORT(&files, busiest_first);
	for (size_t i = 0; i < MIN(files.count, CHECKPOINT_FILES); i++) {
		const struct io_file *file = files.items[i];
		const struct io_usage *usage = &file->row.usage;

		ARRAY_PUSH(&checkpoint->files,
			   (struct checkpoint_file){
				   xstrdup(file->name), io_usage_read_bytes(usage),
				   io_usage_write_bytes(usage), usage->block_bytes[BLOCK_READ],
				   usage->block_bytes[BLOCK_WRITE], io_usage_calls(usage),
				   io_usage_call_ns(usage) });
	}
	ARRAY_FREE(&files);
}

struct checkpoint checkpoint_take(const struct books *books)
{
	checkpoint_stacks held = { 0 };
	checkpoint_stacks faulted = { 0 };

	HOLDINGS_FOR_EACH(row, &books->processes.commons.holdings)
		if (row->now.mapped_bytes)
			ARRAY_PUSH(&held, (struct checkpoint_stack){ row->stack,
								     row->agent,
								     { row->now.resident_bytes,
								       row->now.mapped_bytes } });
	ID_MAP_FOR_EACH(const struct tally_row, row, &books->activity.faulted.rows)
		ARRAY_PUSH(&faulted,
			   (struct checkpoint_stack){ row->stack,
						      row->group,
						      { row->values.of[FAULTED_COUNT],
							row->values.of[FAULTED_BYTES] } });

	struct checkpoint checkpoint = { .held = condense(held), .faulted = condense(faulted) };

	take_files(&checkpoint, &books->io->files.by_kind[DESCRIPTOR_DISK]);
	return checkpoint;
}

void checkpoint_free(struct checkpoint *checkpoint)
{
	ARRAY_FOR_EACH(file, &checkpoint->files)
		free(file->name);
	ARRAY_FREE(&checkpoint->files);
	ARRAY_FREE(&checkpoint->held);
	ARRAY_FREE(&checkpoint->faulted);
}

size_t checkpoint_cost(const struct books *books)
{
	return books->processes.commons.holdings.rows.count + books->activity.faulted.rows.count +
	       books->io->files.by_kind[DESCRIPTOR_DISK].by_key.count;
}
