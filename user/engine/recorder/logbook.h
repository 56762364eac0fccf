/* Where -o puts a live trace: in one log, in rotated ones, or in a flight recorder. */
#pragma once

#include "engine/common/options.h"
#include "engine/recorder/recorder.h"
#include "log/writer.h"
#include "output/log_files.h"
#include "output/outlet.h"

/* Without -o, or zeroed, it takes events and does nothing. */
struct logbook {
	const struct options *options;
	struct outlet outlet;
	/* Either these two, for one log, */
	struct output output;
	struct log_writer *writer;
	/* or these. */
	struct log_files files;
	struct recorder *recorder;
};

/* Finds options that are in conflict. */
int logbook_check(const struct options *options, struct error *error);

/* Changes no file that exists. Needs logbook_close() even after an error. */
int logbook_open(struct logbook *logbook, const struct options *options, struct error *error);
/* Before the first event. @model is given each event after the logbook. */
int logbook_begin(struct logbook *logbook, const struct model *model, struct error *error);
/* Returns false once a write has failed; logbook_close() says how. */
bool logbook_add(struct logbook *logbook, const struct event *event);
int logbook_close(struct logbook *logbook, struct error *error);
