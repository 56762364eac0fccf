/* A stack cut down to what matters to people: it starts at the user's own code. */
#pragma once

#include "base/table.h"
#include "model/stack/stack_table.h"

#define SHORT_STACK_ITEMS 14
#define FRAME_LABEL_BYTES 256

struct frame_label {
	char text[FRAME_LABEL_BYTES];
};

struct short_stack {
	const char *items[SHORT_STACK_ITEMS];
	struct frame_label labels[SHORT_STACK_ITEMS];
};

/* "grow (cache.c:12)", or the frame as it is where the line is unknown. */
struct frame_label frame_label(const struct known_stack *stack, uint32_t index);

/*
 * About two lines. Frames of the allocator and the runtime are folded into one "[via malloc]" at
 * the end, and a cut is marked. The cell points into @storage.
 */
struct cell short_stack_cell(const struct known_stack *stack, struct short_stack *storage);

/* Where rows of different stacks would print alike, adds the frame in which each differs. */
void short_stacks_tell_apart(struct table *table);
