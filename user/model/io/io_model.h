/* The I/O part of the model: descriptors, files, disks and interfaces, and who used them. */
#pragma once

#include "model/model.h"

/* Since counting started. Latencies are those of block requests, from issue to completion. */
struct io_totals {
	uint64_t block_read_bytes, block_write_bytes, block_requests, block_latency_sum_ns;
	uint64_t file_read_bytes, file_write_bytes, net_read_bytes, net_write_bytes;
};

struct io_model;

/* @options must outlive the result. */
struct io_model *io_model_create(const struct model_options *options);
void io_model_destroy(struct io_model *io);

/* Takes every event except faults and VMA, page and mapping-call events. */
void io_model_apply(struct io_model *io, const struct event *event);
/* A fault in a mapping of @file, as its VMA names it, which asked for @bytes of it. */
void io_model_note_fault(struct io_model *io, const struct event *event, const char *file,
			 uint64_t bytes);
void io_model_reset_activity(struct io_model *io, uint64_t time_ns);

/*
 * Of the process that the @serial-th EVENT_PROCESS announced, counting from 1; a pid would not do,
 * as pids are reused. Zeros for one that has done no I/O or has been folded into "others".
 */
struct io_totals io_model_process_totals(const struct io_model *io, uint64_t serial);
/* Of all targets together. */
struct io_totals io_model_totals(const struct io_model *io);
