#include "export/profile/weights.h"

const struct weight weights[] = {
	{ "time", "nanoseconds", "calls", "call_tree", "self_ns", .flat_key = "cum_ns" },
	{ "calls", "count", "calls", "call_tree", "count", .flat_key = "count" },
	{ "resident", "bytes", "growth", "stacks", "resident_bytes", .label_key = "made_by" },
	{ "mapped", "bytes", "growth", "stacks", "mapped_bytes", .label_key = "made_by" },
	{ "faults", "count", "growth", "fault_stacks", "faults", .label_key = "kind" },
	{ "faulted", "bytes", "growth", "fault_stacks", "bytes", .label_key = "kind" },
	{ "released", "bytes", "churn", "release_stacks", "released_bytes",
	  .label_key = "released_by" },
	{ "refaults", "count", "churn", "refault_stacks", .key = "refaults" },
	{ "vmas", "count", "limits", "vma_stacks", "vmas_added", .label_key = "call" },
	{ "physical", "bytes", "tree", "tree", "bytes", .includes_children = true },
	{ 0 },
};

const char *weight_names(size_t index)
{
	return weights[index].name;
}
