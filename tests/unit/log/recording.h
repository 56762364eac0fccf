/* Logs in memory, and the events in them reduced to fingerprints that can be compared. */
#pragma once

#include "base/array.h"
#include "base/input.h"
#include "base/remarks.h"
#include "log/writer.h"

struct recording {
	char *bytes;
	size_t size;
	FILE *stream;
	struct log_writer *writer;
};

void recording_begin(struct recording *recording);
void recording_add(struct recording *recording, const struct event *event);
/* Afterwards only the bytes are left, for the caller to free. */
void recording_end(struct recording *recording);
void recording_of_samples(struct recording *recording);

/* Covers every byte of the event, so a new field is compared too; padding must be 0. */
uint64_t fingerprint(const struct event *event);
bool has_texts(struct event event);

struct playback {
	int status;
	struct error error;
	struct remarks remarks;
	ARRAY(uint64_t) fingerprints;
	uint64_t unreadable_events; /* as the reader's own loss events count them */
};

/* Reads the bytes as a log, and asserts that each event keeps the rules. Free the fingerprints. */
void play(struct playback *playback, const void *bytes, size_t size);

/* An input named "input" that holds the bytes. */
void input_from_memory(struct input *input, const void *bytes, size_t size);
