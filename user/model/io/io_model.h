/* The I/O part of the model: descriptors, files, disks and interfaces, and who used them. */
#pragma once

#include "model/common/options.h"
#include "model/io/usage.h"

struct io_model;

/* @options must outlive the result. */
struct io_model *io_model_create(const struct model_options *options);
void io_model_destroy(struct io_model *io);

/* The first takes the start, exec and end of processes and threads; the second, I/O events. */
void io_model_follow_task(struct io_model *io, const struct event *event);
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
