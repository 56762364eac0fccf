/* Samples of stacks: each is unwound as it comes, and the thread's next record claims its id. */
#pragma once

#include "capture/ring/state.h"

int samples_open(struct capture *capture, struct error *error);

record_decoder decode_stack, decode_extra;

/* Gives @event the stack that belongs to its record, if there is one. */
void samples_claim(struct capture *capture, struct event *event, const struct record *header);
