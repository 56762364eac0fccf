/* The parts of the model, for views to read. */
#pragma once

#include "model/calls/call_model.h"
#include "model/io/io_model.h"
#include "model/memory/activity.h"
#include "model/model.h"
#include "model/process/cgroups.h"
#include "model/process/process_table.h"
#include "model/snapshot/snapshot.h"
#include "model/stack/module_table.h"
#include "model/stack/stack_table.h"
#include "model/timeline/history.h"
#include "model/timeline/series.h"
#include "model/trace_info.h"

const struct trace_info *model_trace(const struct model *model);
const struct io_model *model_io(const struct model *model);
const struct call_model *model_calls(const struct model *model);
const struct process_table *model_processes(const struct model *model);
const struct cgroup_table *model_cgroups(const struct model *model);
const struct stack_table *model_stacks(const struct model *model);
const struct module_table *model_modules(const struct model *model);
const struct activity *model_activity(const struct model *model);
const struct series *model_series(const struct model *model);
const struct history *model_history(const struct model *model);
const struct snapshot *model_snapshot(const struct model *model);
