#include "model/state.h"

const struct trace_info *model_trace(const struct model *model)
{
	return &model->trace;
}

const struct io_model *model_io(const struct model *model)
{
	return model->io;
}

const struct call_model *model_calls(const struct model *model)
{
	return model->calls;
}

const struct process_table *model_processes(const struct model *model)
{
	return &model->processes;
}

const struct cgroup_table *model_cgroups(const struct model *model)
{
	return &model->cgroups;
}

const struct stack_table *model_stacks(const struct model *model)
{
	return &model->stacks;
}

const struct module_table *model_modules(const struct model *model)
{
	return &model->modules;
}

const struct activity *model_activity(const struct model *model)
{
	return &model->activity;
}

const struct series *model_series(const struct model *model)
{
	return &model->series;
}

const struct history *model_history(const struct model *model)
{
	return &model->history;
}

const struct snapshot *model_snapshot(const struct model *model)
{
	return &model->snapshot;
}
