/* Turns the records about descriptors, I/O calls and block requests into events. */
#pragma once

#include "capture/ring/state.h"

void decode_descriptor(struct capture *capture, const struct record *header);
void decode_socket(struct capture *capture, const struct record *header);
void decode_closed(struct capture *capture, const struct record *header);
void decode_io_call(struct capture *capture, const struct record *header);
void decode_block(struct capture *capture, const struct record *header);

void calls_send_closed_by_exec(struct capture *capture, const struct exec_record *record);
