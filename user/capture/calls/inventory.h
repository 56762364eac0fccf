/* The files that targets run, each searched once for the wished functions, with their sites. */
#pragma once

#include <sys/stat.h>

#include "capture/calls/plan.h"
#include "capture/calls/wishes.h"

#define MAX_FUNCTIONS 4096

struct probed_file {
	char *path;
	struct stat status;
	int descriptor;     /* open while it has sites; otherwise -1 */
	bool has_functions; /* the first batch is theirs; the others follow tail calls into it */
	bool is_rewritten;  /* its sites are void */
	ARRAY(struct batch) batches;
	size_t imports_seen;
	struct id_map planned;
};

/* Set the first three members and zero the rest. */
struct inventory {
	struct wishes *wishes;
	struct disassembler *disassembler;
	bool *followed_imports; /* by number: set once one's returns have sites */

	struct id_map files;
	ARRAY(struct probed_file *) with_sites;
	struct imports imports;
	size_t function_count;
};

void inventory_deinit(struct inventory *inventory);

/*
 * The file behind @descriptor, which stays the caller's, brought up to date with the imports. It is
 * at @path for process @pid. NULL if it has more functions that match than can be probed.
 */
struct probed_file *inventory_study(struct inventory *inventory, int descriptor, const char *path,
				    uint32_t pid, struct error *error);

static inline bool inventory_is_current(const struct inventory *inventory,
					const struct probed_file *file)
{
	return !file->is_rewritten && file->imports_seen == inventory->imports.names.count;
}

/* Marks the files with sites that have changed since they were read. Returns whether any has. */
bool inventory_find_rewritten(struct inventory *inventory);
