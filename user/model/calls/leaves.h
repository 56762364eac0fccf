/* Faults, mapping calls and I/O calls as children of the call that their thread has open. */
#pragma once

#include "model/calls/state.h"

void call_leaves_apply(struct call_model *calls, const struct event *event);

/*
 * Time in a fault or a probed kernel function. It may turn out to lie within a system call, which
 * is only heard of at its end and must not count that time again.
 */
void call_leaves_note_kernel_time(struct call_stack *stack, uint64_t end_ns, uint64_t duration_ns);
