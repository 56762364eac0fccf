/*
 * Works out which instructions of a file get probes: a function's entry, its returns, and the
 * returns of the code that it jumps to, which is its cold parts and its tail calls.
 */
#pragma once

#include "bpf/calls/control.h"
#include "capture/calls/piece.h"

struct site {
	uint64_t offset; /* in the file */
	union site_cookie cookie;
};

/* Sites that are attached together. */
struct batch {
	ARRAY(struct site) sites;
};

/* The functions that probed code jumps to through the loader's tables. Import n is at n - 1. */
struct imports {
	ARRAY(char *) names;
};

/* Set the first four members and zero the rest. */
struct planner {
	struct code_file *file;
	struct disassembler *disassembler;
	struct imports *imports;
	struct id_map *planned; /* the starts of the file's pieces that have their sites; lasting */

	struct id_map functions; /* a function's start to its number */
	struct id_map pieces;    /* by start */
	ARRAY(const struct piece *) queue;
};

void planner_deinit(struct planner *planner);

/* Returns NULL, or why the function that starts at @address cannot be probed. */
const char *planner_check_function(struct planner *planner, uint64_t address);
/* Adds one that passed the check. */
void planner_add_function(struct planner *planner, uint64_t address, uint32_t number);
/* Adds the returns of code that is jumped to. False if it cannot be probed. */
bool planner_follow(struct planner *planner, uint64_t address);

/* The sites for all that was added since the last call, each at an offset of its own. */
struct batch planner_finish(struct planner *planner);
