/*
 * Who made each part of an address space, and when. It is kept apart from the VMAs because the
 * kernel splits and merges those at will. An address without a creator was mapped before the trace.
 */
#pragma once

#include "base/range_tree.h"
#include "event/memory.h"

/* What made or released memory: an enum map_call, or one of these. */
enum {
	AGENT_EXEC = MAP_CALLS,
	AGENT_STACK_GROWTH,
	AGENT_LAZY_FREE, /* MADV_FREE */
	AGENT_UNSEEN,
	AGENT_BEFORE_TRACE,
};

const char *agent_name(unsigned agent);

struct creation {
	uint64_t time_ns;
	uint64_t length; /* of the mapping as it was made; 0 for a step in the growth of one */
	uint32_t stack;
	uint8_t agent;
	bool reserved;  /* it was mapped PROT_NONE, and has not been made writable since */
	bool estimated; /* some of it has the stack of an earlier step, as its own was not taken */
	bool thread_stack; /* MAP_STACK */
};

struct creator {
	struct range range;
	struct creation creation;
};

void creators_clear(struct range_tree *creators, uint64_t start, uint64_t end);
/* Neighbours that the same code made within a second become one, with the earlier time. */
void creators_set(struct range_tree *creators, uint64_t start, uint64_t end,
		  const struct creation *creation);
/* Sets only the addresses that have no creator. */
void creators_fill(struct range_tree *creators, uint64_t start, uint64_t end,
		   const struct creation *creation);
/* Gives reserved addresses, and those without a creator, to the mprotect that opened them. */
void creators_commit(struct range_tree *creators, uint64_t start, uint64_t end,
		     const struct creation *creation);
/* Copies [@start, @end) of @from to @target. If the trees are one, the ranges must not overlap. */
void creators_copy(struct range_tree *creators, uint64_t target, const struct range_tree *from,
		   uint64_t start, uint64_t end);

/* From and to the state of a continued log. */
struct creator_event creator_describe(const struct creator *creator);
void creators_restore(struct range_tree *creators, const struct creator_event *event,
		      uint32_t stack);

/* NULL if the address has no creator. */
const struct creation *creators_at(const struct range_tree *creators, uint64_t address);

/* Addresses that have one creator, or none: then its agent is AGENT_BEFORE_TRACE. */
struct created_part {
	uint64_t start, end;
	const struct creation *creation;
};

/* The first part of [@start, @end). It is empty if that is. */
struct created_part creators_first_part(const struct range_tree *creators, uint64_t start,
					uint64_t end);

#define CREATORS_FOR_EACH_PART(part, creators, whole)                                              \
	for (struct created_part(part) =                                                           \
		     creators_first_part(creators, (whole)->start, (whole)->end);                  \
	     (part).start < (part).end;                                                            \
	     (part) = creators_first_part(creators, (part).end, (whole)->end))
