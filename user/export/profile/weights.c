#include "export/profile/weights.h"

#include "view/common/tables.h"
#include "view/views.h"

const struct weight weights[] = {
	{ "time", "nanoseconds", &calls_view, &call_tree_table, "self_ns", .flat_key = "cum_ns" },
	{ "calls", "count", &calls_view, &call_tree_table, "count", .flat_key = "count" },
	{ "inuse_space", "bytes", &heap_view, &heap_stacks_table, .key = "live_bytes",
	  .needs_rows = true },
	{ "inuse_objects", "count", &heap_view, &heap_stacks_table, .key = "live_blocks",
	  .needs_rows = true },
	{ "pinned", "bytes", &heap_view, &heap_stacks_table, .key = "pinned_bytes",
	  .needs_rows = true },
	{ "resident", "bytes", &growth_view, &stacks_table, "resident_bytes",
	  .label_key = "made_by" },
	{ "peak", "bytes", &peak_view, &peak_stacks_table, "resident_bytes",
	  .label_key = "made_by" },
	{ "mapped", "bytes", &growth_view, &stacks_table, "mapped_bytes", .label_key = "made_by" },
	{ "faults", "count", &growth_view, &fault_stacks_table, "faults", .label_key = "kind" },
	{ "faulted", "bytes", &growth_view, &fault_stacks_table, "bytes", .label_key = "kind" },
	{ "released", "bytes", &churn_view, &release_stacks_table, "released_bytes",
	  .label_key = "released_by" },
	{ "refaults", "count", &churn_view, &refault_stacks_table, .key = "refaults" },
	{ "vmas", "count", &limits_view, &vma_stacks_table, "vmas_added", .label_key = "call" },
	{ "physical", "bytes", &tree_view, &tree_table, "bytes", .includes_children = true },
	{ 0 },
};

const char *weight_names(size_t index)
{
	return weights[index].name;
}
