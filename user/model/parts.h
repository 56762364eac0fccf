/* The parts of the model, for views to read. */
#pragma once

#include "model/calls/call_model.h"
#include "model/memory/books.h"
#include "model/process/cgroups.h"
#include "model/snapshot/snapshot.h"
#include "model/stack/module_table.h"
#include "model/timeline/history.h"
#include "model/timeline/moments.h"
#include "model/timeline/series.h"

struct model {
	struct books books;
	struct cgroup_table cgroups;
	struct module_table modules;
	struct call_model *calls;
	struct snapshot snapshot;
	struct series series;
	bool keeps_history;
	struct history history;
	struct moments moments;
};

#define MODEL_PART(name, type, place)                                                              \
	static inline const struct type *model_##name(const struct model *model)                   \
	{                                                                                          \
		return place;                                                                      \
	}

MODEL_PART(trace, trace_info, &model->books.trace)
MODEL_PART(processes, process_table, &model->books.processes)
MODEL_PART(stacks, stack_table, &model->books.stacks)
MODEL_PART(activity, activity, &model->books.activity)
MODEL_PART(io, io_model, model->books.io)
MODEL_PART(calls, call_model, model->calls)
MODEL_PART(cgroups, cgroup_table, &model->cgroups)
MODEL_PART(modules, module_table, &model->modules)
MODEL_PART(series, series, &model->series)
MODEL_PART(history, history, &model->history)
MODEL_PART(moments, moments, &model->moments)
MODEL_PART(snapshot, snapshot, &model->snapshot)
