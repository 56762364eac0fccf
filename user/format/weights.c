#include "format/weights.h"

const struct weight weights[] = {
	{ "time", "nanoseconds", "calls", "call_tree", "self_ns", NULL, false },
	{ "calls", "count", "calls", "call_tree", "count", NULL, false },
	{ "resident", "bytes", "growth", "stacks", "resident_bytes", "made_by", false },
	{ "mapped", "bytes", "growth", "stacks", "mapped_bytes", "made_by", false },
	{ "faults", "count", "growth", "fault_stacks", "faults", "kind", false },
	{ "faulted", "bytes", "growth", "fault_stacks", "bytes", "kind", false },
	{ "released", "bytes", "churn", "release_stacks", "released_bytes", "released_by", false },
	{ "refaults", "count", "churn", "refault_stacks", "refaults", NULL, false },
	{ "vmas", "count", "limits", "vma_stacks", "vmas_added", "call", false },
	{ "physical", "bytes", "tree", "tree", "bytes", NULL, true },
	{ 0 },
};

const char *weight_names(size_t index)
{
	return weights[index].name;
}
