/* Fetches debug files through libdebuginfod, which is loaded on demand, in a thread of its own. */
#pragma once

#include "base/error.h"
#include "symbols/elf/elf_file.h"

struct fetcher;

struct fetched {
	void *context;
	struct elf_file *debug, *shared; /* the caller's to close; NULL if no server has it */
};

struct fetcher *fetcher_open(struct error *error);
/* Cancels what is under way. Take what is done first, or its contexts are lost. */
void fetcher_close(struct fetcher *fetcher);

void fetcher_ask(struct fetcher *fetcher, struct build_id id, void *context);
/* The next that is done, waiting for up to @patience_ns if any is under way. */
bool fetcher_take(struct fetcher *fetcher, uint64_t patience_ns, struct fetched *fetched);
