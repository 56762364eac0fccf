/* The numbered files that stand in for one log: a.0001.vmb and so on, for a.vmb. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/spool.h"

struct log_files {
	int directory;
	char *stem; /* the path up to the number */
	const char *extension;
	uint64_t next_number;
	uint64_t most;           /* how many files it keeps; 0 for all */
	ARRAY(uint64_t) numbers; /* of those, oldest first */
	size_t earlier;          /* how many of them earlier runs wrote */
	int file;                /* the one being written, or -1 */
};

/* Creates and deletes nothing yet. Numbers go on from the files that are there. */
int log_files_open(struct log_files *files, const char *path, uint64_t most, struct error *error);
void log_files_close(struct log_files *files);

/* A mark ends a file. Its text, if any, says why the file was written, and is passed on. */
struct spool_target log_files_target(struct log_files *files);

/* The caller frees the result. */
char *log_files_path(const struct log_files *files, uint64_t number);
