/*
 * The files that vmbpf writes, often as root. Opening one destroys nothing: its old content goes
 * only at output_begin(), when there is something to put in its place.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"

#define OUTPUT_PRIVATE_MODE 0600

enum output_purpose {
	OUTPUT_LOG,    /* private, and replaces nothing but a log */
	OUTPUT_REPORT, /* replaces anything but a log */
};

/* A zeroed output is closed. */
struct output {
	FILE *stream;
	enum output_purpose purpose;
	const char *name; /* for messages */
	struct stat status;
	int directory; /* that holds it, if it was opened by name */
	bool replaces; /* a regular file that was opened by name */
	bool created, begun;
};

/* "-" is standard output. @path must outlive the output. */
int output_open(struct output *output, const char *path, enum output_purpose purpose,
		struct error *error);
int output_begin(struct output *output, struct error *error);
/*
 * Removes a file that was created and never begun. @write_error is the errno of an earlier write
 * that failed, or 0; it is reported like a failure to close.
 */
int output_close(struct output *output, int write_error, struct error *error);

/* Whether the output would mix with, or replace, what @descriptor carries. */
bool output_collides(const struct output *output, int descriptor);
/* Whether @path stands for a descriptor, as "-" and "/dev/fd/3" do. */
bool output_is_inherited(const char *path);
/* Explains the errno of a failed write to a file that is no struct output. Returns -1. */
int output_explain(enum output_purpose purpose, const char *name, int write_error,
		   struct error *error);
