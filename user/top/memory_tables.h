/*
 * The tables of memory that only top has. They cover one process or one mapping, so that looking at
 * it costs nothing for all the others, and they name a stack by its id.
 */
#pragma once

#include "view/views.h"

/* What a screen is about. A member that is 0 does not narrow it. */
struct focus {
	uint32_t pid;
	uint64_t start; /* of a mapping of that process */
	uint32_t stack;
};

/* Stands for every focus at once; the rows say which they belong to. */
#define EVERY_FOCUS NULL

typedef void table_maker(const struct view_context *context, const struct focus *focus,
			 struct report *report);

table_maker top_add_mappings, top_add_creators, top_add_faults;
/* It needs a focus. */
table_maker top_add_frames;

struct scene;

/* "grow (cache.c:12) < main [via malloc]", for the caller to free. */
char *top_stack_in_brief(const struct scene *scene, uint32_t stack, bool expected);
