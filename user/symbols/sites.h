/*
 * What is known about the instructions that stacks have passed through, so that each is looked up
 * in its file only once. Memory is bounded: a site that goes unused for a generation is dropped.
 */
#pragma once

#include "base/id_map.h"
#include "symbols/binary.h"

struct site {
	struct code_description code;
	uint64_t frame_hash;
	uint64_t perf_map_searched; /* for JIT code */
};

/* A zeroed one is empty. */
struct sites {
	struct id_map young, old;
	size_t young_bytes;
};

void sites_clear(struct sites *sites);

struct site *sites_find(struct sites *sites, uint64_t key);

/* Takes @code over. The key must not be present. */
struct site *sites_add(struct sites *sites, uint64_t key, struct code_description code);

/* Takes @frame over. */
void site_rename(struct site *site, char *frame);

/* The only call that drops sites, so that those of one stack stay valid together. */
void sites_trim(struct sites *sites);
