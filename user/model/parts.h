/* The parts of the model, for views to read. */
#pragma once

#include "model/io/io_model.h"
#include "model/model.h"
#include "model/trace_info.h"

const struct trace_info *model_trace(const struct model *model);
const struct io_model *model_io(const struct model *model);
