/* Who held and had done the most by some moment, in a bounded number of rows. */
#pragma once

#include "model/memory/books.h"

#define CHECKPOINT_STACKS 48
#define CHECKPOINT_FILES 24

struct checkpoint_stack {
	uint32_t stack;
	uint32_t group;      /* the agent, or the kind of fault */
	uint64_t amounts[2]; /* resident and mapped bytes, or faults and their bytes */
};

typedef ARRAY(struct checkpoint_stack) checkpoint_stacks;

struct checkpoint_file {
	char *name;
	uint64_t read_bytes, write_bytes, block_read_bytes, block_write_bytes, calls, call_ns;
};

struct checkpoint {
	checkpoint_stacks held, faulted; /* the second since counting started, as for the files */
	ARRAY(struct checkpoint_file) files;
};

struct checkpoint checkpoint_take(const struct books *books);
void checkpoint_free(struct checkpoint *checkpoint);
/* Roughly how many rows taking one would go through. */
size_t checkpoint_cost(const struct books *books);
