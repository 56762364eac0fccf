/* Puts a stack in a table: whole for programs, and cut down to what matters for people. */
#pragma once

#include "view/common/scene.h"

#define SHOWN_FRAMES_MAX 12

struct shown_frames {
	const char *frames[SHOWN_FRAMES_MAX + 1];
};

/* The frames of a stack; none for 0. */
struct cell stack_frames_cell(const struct scene *scene, uint32_t stack);
/* Null for no stack. */
struct cell stack_truncated_cell(const struct scene *scene, uint32_t stack);
bool stack_has_frame(const struct scene *scene, uint32_t stack, const char *prefix);
/* Whether its innermost frame is generated code that no perf map names. */
bool stack_is_nameless_jit(const struct scene *scene, uint32_t stack);
/*
 * About two lines of the program's own frames, from the library function that they called. Without
 * a stack, it says so if one was @expected. The cell points into @storage.
 */
struct cell stack_shown_cell(const struct scene *scene, uint32_t stack, bool expected,
			     struct shown_frames *storage);

/* Adds a note if the rows have no stacks, or if some are estimates. */
void stack_note_sampling(const struct scene *scene, struct table *table, const tally_rows *rows);

/* clang-format off */
#define STACK_COLUMNS                                                                              \
	{ "frames", NULL, COLUMN_LIST },                                                           \
	{ "truncated", NULL, COLUMN_BOOL },                                                        \
	{ NULL, "STACK", COLUMN_LIST }
#define SAMPLED_STACK_COLUMNS                                                                      \
	{ "scaled", NULL, COLUMN_BOOL },                                                           \
	{ NULL, "", COLUMN_TEXT },                                                                 \
	STACK_COLUMNS
/* clang-format on */

#define SHOWN_STACK_CELL(scene, stack, expected)                                                   \
	stack_shown_cell(scene, stack, expected, &(struct shown_frames){ .frames = { NULL } })
#define STACK_CELLS(scene, stack, expected)                                                        \
	stack_frames_cell(scene, stack), stack_truncated_cell(scene, stack),                       \
		SHOWN_STACK_CELL(scene, stack, expected)
#define SCALED_CELLS(scaled) cell_uint(scaled), cell_text((scaled) ? "~" : "")
#define SAMPLED_STACK_CELLS(scene, row)                                                            \
	SCALED_CELLS((row)->scaled), STACK_CELLS(scene, (row)->stack, true)
