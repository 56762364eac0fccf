/*
 * What is known about the instructions that stacks have passed through, so that each is looked up
 * in its file only once. Memory is bounded: a site that goes unused for a generation is dropped.
 */
#pragma once

#include "base/id_map.h"
#include "symbols/frames/code.h"

struct site {
	struct code_description code;
	uint64_t hash;                   /* of its frames */
	uint64_t awaited_module, offset; /* while a debug file for it is being fetched */
	uint64_t checked_ns;             /* for code that a runtime can replace */
	uint64_t perf_map_searched;      /* for JIT code */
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

/* Takes @code over, in place of what the site had. No stack may be using that. */
void site_replace(struct site *site, struct code_description code);

/* The only call that drops sites, so that those of one stack stay valid together. */
void sites_trim(struct sites *sites);
