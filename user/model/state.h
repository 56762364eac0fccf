/* The inside of the model, shared by the files that apply events to it. */
#pragma once

#include "model/parts.h"

struct model {
	struct model_options options;
	bool filters;    /* whether the filter can turn a fault or a call away */
	uint64_t events; /* ever applied */
	struct trace_info trace;
	struct process_table processes;
	struct cgroup_table cgroups;
	struct stack_table stacks;
	struct module_table modules;
	struct activity activity;
	struct io_model *io;
	struct call_model *calls;
	struct snapshot snapshot;
	struct series series;
	bool keeps_history;
	struct history history;
};
