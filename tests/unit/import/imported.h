/* Sends a file through its reader into a model, so that a test can ask the calls view about it. */
#pragma once

#include "base/cleanup.h"
#include "base/remarks.h"
#include "cli/options/command_line.h"
#include "model/story.h"

struct imported {
	struct story story;
	struct command_line line;
	char *words;
	struct remarks remarks;
	struct error error;
	int status;
};

/* @options are those of the command line, separated by spaces. */
struct imported *import_file(const char *path, const char *options);
struct imported *import_bytes(const void *bytes, size_t size, const char *options);
struct imported *import_text(const char *text, const char *options);
void imported_free(struct imported **imported);

#define IMPORTED(variable) CLEANUP(imported_free) struct imported *variable

/* The row with exactly this name. */
size_t row_named(const struct table *table, const char *name);
bool has_row_named(const struct table *table, const char *name);
/* A time of -1 stands for null. */
void assert_function(struct story *story, const char *name, int64_t count, int64_t self_ns,
		     int64_t cum_ns);
int64_t function_figure(struct story *story, const char *name, const char *key);
/* @expected lists the tree's rows as "name:count", each indented by its depth, joined by commas. */
void assert_tree(struct story *story, const char *expected);
/* To nine significant digits. */
void assert_close(double actual, double expected);
