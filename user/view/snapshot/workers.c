/* What one more worker would cost, judged by those that a pool has now. */
#include <string.h>

#include "base/units.h"
#include "view/snapshot/selection.h"

static const struct column columns[] = {
	{ "name", "NAME", COLUMN_TEXT },
	{ "parent_pid", "PARENT", COLUMN_ID },
	{ "workers", "WORKERS", COLUMN_COUNT },
	{ "cost_bytes", "ONE MORE", COLUMN_BYTES },
	{ "least_cost_bytes", "LEAST", COLUMN_BYTES },
	{ "most_cost_bytes", "MOST", COLUMN_BYTES },
	{ "resident_bytes", "RESIDENT", COLUMN_BYTES },
};

static const struct table_schema schema = { "workers", "Cost of a worker", TABLE_COLUMNS(columns),
					    0 };

struct worker {
	const struct snapshot_process *process;
	uint64_t cost, resident;
};

struct pool {
	const struct worker *workers; /* cheapest first */
	size_t count;
};

/* Its pages of files and shared memory are left out: they would be there without it. */
static struct worker worker_of(const struct snapshot_process *process)
{
	struct measures total = { 0 };

	ARRAY_FOR_EACH(mapping, &process->mappings)
		measures_add(&total, &mapping->measures, 1);
	return (struct worker){ process,
				measure_whole(total.of[MEASURE_OWN]) + process->page_table_bytes,
				measure_whole(total.of[MEASURE_RESIDENT]) };
}

static int compare_families(const struct worker *a, const struct worker *b)
{
	return COMPARE(a->process->parent_pid, b->process->parent_pid)
		       ?: strcmp(a->process->comm, b->process->comm);
}

static int compare_workers(const void *left, const void *right)
{
	const struct worker *a = left, *b = right;

	return compare_families(a, b)
		?: COMPARE(a->cost, b->cost)
		?: COMPARE(a->process->pid, b->process->pid);
}

static const struct worker *median_of(const struct pool *pool)
{
	return &pool->workers[pool->count / 2];
}

static int compare_pools(const void *left, const void *right)
{
	const struct pool *a = left, *b = right;

	return COMPARE((double)median_of(b)->cost * b->count, (double)median_of(a)->cost * a->count)
		       ?: COMPARE(a->workers, b->workers);
}

/* An only child is a worker if it is a copy of its parent. */
static bool is_pool(const struct snapshot *snapshot, const struct pool *pool)
{
	const struct snapshot_process *child = pool->workers->process;
	const struct snapshot_process *parent =
		id_map_get(&snapshot->processes_by_pid, child->parent_pid);

	return pool->count > 1 || (parent && strcmp(parent->comm, child->comm) == 0);
}

static void add_pool(struct table *table, const struct pool *pool)
{
	const struct worker *median = median_of(pool);

	if (!table_row_count(table))
		table_add_note(table,
			       "One more %s worker would cost about %s: the median worker's own "
			       "pages and page tables. Its resident size says %s.",
			       median->process->comm, units_bytes(median->cost).text,
			       units_bytes(median->resident).text);
	TABLE_ROW(table, cell_text(median->process->comm), cell_uint(median->process->parent_pid),
		  cell_uint(pool->count), cell_uint(median->cost), cell_uint(pool->workers[0].cost),
		  cell_uint(pool->workers[pool->count - 1].cost), cell_uint(median->resident));
}

void sharing_add_workers(const struct selection *selection)
{
	struct table *table = report_add_table(selection->report, &schema);
	ARRAY(struct worker) workers = { 0 };
	ARRAY(struct pool) pools = { 0 };

	/* The cost is of whole processes, and would mislead among figures for some files. */
	if (selection->context->filter->file)
		return;
	ARRAY_FOR_EACH(process, &selection->snapshot->processes)
		if (selection_has_process(selection, *process))
			ARRAY_PUSH(&workers, worker_of(*process));
	ARRAY_SORT(&workers, compare_workers);
	ARRAY_FOR_EACH(worker, &workers) {
		if (!pools.count || compare_families(worker - 1, worker))
			ARRAY_PUSH(&pools, (struct pool){ worker, 0 });
		pools.items[pools.count - 1].count++;
	}
	ARRAY_SORT(&pools, compare_pools);
	ARRAY_FOR_EACH(pool, &pools)
		if (is_pool(selection->snapshot, pool))
			add_pool(table, pool);
	ARRAY_FREE(&pools);
	ARRAY_FREE(&workers);
}
