/*
 * With --debuginfod, a stack gets the names that are at hand, and better ones when a debug file has
 * come. So no event ever waits for a server.
 */
#pragma once

#include "symbols/elf/fetcher.h"
#include "symbols/frames/trail.h"
#include "symbols/modules.h"

/* A zeroed one fetches nothing. */
struct renaming {
	struct fetcher *fetcher;
	struct id_map files;  /* by a module's identity: what has been asked for */
	struct id_map stacks; /* by id: those that pass through a file that has yet to come */
};

void renaming_clear(struct renaming *renaming);

/*
 * Describes code from the fetched debug file of a parsed module, and returns true; or else asks for
 * that if it would help, and sets @awaited.
 */
bool renaming_describe(struct renaming *renaming, const struct module *module, uint64_t offset,
		       struct code_description *code, bool *awaited);
/* Keeps a new stack if any of its sites awaits a file. */
void renaming_note_stack(struct renaming *renaming, const struct trail *trail,
			 const struct stack_event *stack);
void renaming_forget_stack(struct renaming *renaming, uint32_t id);

struct renaming_listener {
	void (*rename)(void *context, const struct stack_event *stack, uint64_t old_hash,
		       uint64_t new_hash);
	void *context;
};

/* Takes the files that have come within @patience_ns. True if any has, which outdates all sites. */
bool renaming_catch_up(struct renaming *renaming, uint64_t patience_ns,
		       struct renaming_listener listener);
