/* Charges activity that passes the filter to every row that it concerns. */
#pragma once

#include "model/io/state.h"

void io_charge_call(struct io_model *io, const struct event *event);
void io_charge_block(struct io_model *io, const struct event *event);
void io_charge_missed(struct io_model *io, const struct event *event);
void io_charge_allocations(struct io_model *io, const struct event *event);
void io_charge_fault(struct io_model *io, const struct event *event, const char *file,
		     uint64_t bytes);
