#include "format/weights.h"

const struct weight weights[] = {
	{ "resident", "bytes", "growth", "stacks", "resident_bytes", "made_by" },
	{ "mapped", "bytes", "growth", "stacks", "mapped_bytes", "made_by" },
	{ "faults", "count", "growth", "fault_stacks", "faults", "kind" },
	{ "faulted", "bytes", "growth", "fault_stacks", "bytes", "kind" },
	{ "released", "bytes", "churn", "release_stacks", "released_bytes", "released_by" },
	{ "refaults", "count", "churn", "refault_stacks", "refaults", NULL },
	{ "vmas", "count", "limits", "vma_stacks", "vmas_added", "call" },
	{ 0 },
};

const char *weight_names(size_t index)
{
	return weights[index].name;
}
