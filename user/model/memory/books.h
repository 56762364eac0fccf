/* The part of the model that a change of an address space reads and updates. */
#pragma once

#include "model/common/trace_info.h"
#include "model/memory/activity.h"
#include "model/memory/pages/early_pages.h"
#include "model/process/process_table.h"
#include "model/stack/stack_table.h"

struct books {
	struct model_options options;
	bool filters;    /* whether the filter can turn a fault or a call away */
	uint64_t events; /* ever applied */
	struct trace_info trace;
	struct process_table processes;
	struct stack_table stacks;
	struct activity activity;
	struct early_pages early_pages;
	struct io_model *io;
};
