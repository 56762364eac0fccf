/* From an address in a process to its site: through its file or, for generated code, a perf map. */
#pragma once

#include "symbols/frames/sites.h"
#include "symbols/renaming.h"

/* Stacks go back and forth among a few modules. */
#define RECENT_REGIONS 4

/* Set the pid of the files, and zero the rest. */
struct process_code {
	struct module_user files;
	struct perf_map *perf_map;
	uint64_t jit_identity;    /* its JIT sites' keys start from this */
	uint64_t last_jit_sample; /* the perf map is refreshed once a sample */
};

/* Set the finder, and zero the rest. */
struct locator {
	struct vma_finder finder;
	struct modules modules;
	struct sites sites;
	struct renaming renaming;
	ARRAY(struct process_code *) with_perf_map;
	uint64_t sample_count, jit_identity_count;
};

/* An executable VMA. */
struct region {
	struct vma_info vma;
	uint64_t identity; /* of its module; 0 for none */
};

/* The look-ups of one sample. Set the first two, and zero the rest. */
struct lookup {
	struct locator *locator;
	struct process_code *process;
	struct region regions[RECENT_REGIONS];
	size_t region_count;
};

/* Release every process first. */
void locator_clear(struct locator *locator);
void locator_release(struct locator *locator, struct process_code *process);

/* NULL if no executable VMA holds it. Valid until the next call. */
struct region *lookup_region(struct lookup *lookup, uint64_t address);
const struct site *lookup_site(struct lookup *lookup, struct region *region, uint64_t address);
/* Reads code from its file. False unless all of it is in one. */
bool lookup_read_code(void *lookup, uint64_t address, void *into, size_t size);
