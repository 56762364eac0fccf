/* Finds the stack that an event belongs to, and the entry that an exit belongs to. */
#pragma once

#include "model/calls/state.h"

void call_stacks_enter(struct call_model *calls, const struct event *event);
void call_stacks_exit(struct call_model *calls, const struct event *event);
void call_stacks_tag(struct call_model *calls, const struct event *event);

/* Takes a thread's exit, a process's exit or exec, or the end: their open calls never return. */
void call_stacks_abandon(struct call_model *calls, const struct event *event);
void call_stacks_deinit(struct call_model *calls);
