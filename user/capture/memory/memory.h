/* Turns the records about address spaces, faults and stacks into events. */
#pragma once

#include "capture/ring/state.h"

void decode_name(struct capture *capture, const struct record *header);
void decode_map_call(struct capture *capture, const struct record *header);
void decode_vmas(struct capture *capture, const struct record *header);
void decode_pages(struct capture *capture, const struct record *header);
void decode_fault(struct capture *capture, const struct record *header);
void decode_wait(struct capture *capture, const struct record *header);
