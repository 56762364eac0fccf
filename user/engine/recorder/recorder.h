/*
 * Records a long trace as several logs, each of which replays alone: all of it, cut by size; or,
 * as a flight recorder, only what led up to a trigger.
 */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "engine/common/options.h"
#include "model/model.h"

#define RECORDER_DEFAULT_KEPT_BYTES (64 * MIB)
#define RECORDER_MIN_BYTES (64 * KIB)

/* The logs follow each other in one stream. */
struct recorder_output {
	FILE *stream;
	/* @reason says what triggered a flight recorder, and is otherwise "". */
	void (*end_log)(void *context, const char *reason);
	void *context;
};

static inline bool recorder_is_flight(const struct recorder_options *options)
{
	return options->keep_ns || options->keep_bytes || options->rss_bytes;
}

/* The most that a flight recorder holds, and so writes at once; otherwise 0. */
uint64_t recorder_kept_bytes(const struct recorder_options *options);

/* @model has had no event yet, or is ready. */
struct recorder *recorder_create(const struct recorder_options *options, const struct model *model,
				 const struct recorder_output *output);
/* Fails as log_writer_check_complete() does. */
int recorder_destroy(struct recorder *recorder, struct error *error);

/* Call it before the model sees @event. */
void recorder_add(struct recorder *recorder, const struct event *event);
/* Has a log ended, or written out, at the next tick. */
void recorder_trigger(struct recorder *recorder, const char *reason);
