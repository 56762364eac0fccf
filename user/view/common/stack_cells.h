/* Puts a stack in a table: whole for programs, and cut down to what matters for people. */
#pragma once

#include "view/common/scene.h"
#include "view/common/short_stack.h"

/* Room for the lists of one stack's places. */
struct place_lists {
	const char *items[STACK_MAX_DEPTH];
	char numbers[STACK_MAX_DEPTH][12];
};

enum place_part {
	PLACE_FILE,
	PLACE_LINE,
	PLACE_LANGUAGE,
};

/* NULL for 0, and for an id that has no meaning. */
const struct known_stack *stack_find(const struct scene *scene, uint32_t stack);
/* One item for each frame. The cell points into @storage. */
struct cell stack_places_cell(const struct scene *scene, uint32_t stack, enum place_part part,
			      struct place_lists *storage);
/* The frames of a stack; none for 0. */
struct cell stack_frames_cell(const struct scene *scene, uint32_t stack);
/* Null for no stack. */
struct cell stack_truncated_cell(const struct scene *scene, uint32_t stack);
bool stack_has_frame(const struct scene *scene, uint32_t stack, const char *prefix);
/* Whether its innermost frame is generated code that no perf map names. */
bool stack_is_nameless_jit(const struct scene *scene, uint32_t stack);
/* See short_stack_cell(). Without a stack, it says so if one was @expected. */
struct cell stack_shown_cell(const struct scene *scene, uint32_t stack, bool expected,
			     struct short_stack *storage);

/* Adds a note if the rows have no stacks, or if some are estimates. */
void stack_note_sampling(const struct scene *scene, struct table *table, const tally_rows *rows);

/* clang-format off */
#define FRAME_COLUMNS                                                                              \
	{ "frames", NULL, COLUMN_LIST },                                                           \
	{ "files", NULL, COLUMN_NAMES },                                                           \
	{ "lines", NULL, COLUMN_NUMBERS },                                                         \
	{ "languages", NULL, COLUMN_NAMES }
#define STACK_COLUMNS                                                                              \
	FRAME_COLUMNS,                                                                             \
	{ "truncated", NULL, COLUMN_BOOL },                                                        \
	{ NULL, "STACK", COLUMN_LIST }
#define SAMPLED_STACK_COLUMNS                                                                      \
	{ "scaled", NULL, COLUMN_BOOL },                                                           \
	{ NULL, "", COLUMN_TEXT },                                                                 \
	STACK_COLUMNS
/* clang-format on */

#define PLACES_CELL(scene, stack, part)                                                            \
	stack_places_cell(scene, stack, part, &(struct place_lists){ .items = { NULL } })
#define FRAME_CELLS(scene, stack)                                                                  \
	stack_frames_cell(scene, stack), PLACES_CELL(scene, stack, PLACE_FILE),                    \
		PLACES_CELL(scene, stack, PLACE_LINE), PLACES_CELL(scene, stack, PLACE_LANGUAGE)
#define SHOWN_STACK_CELL(scene, stack, expected)                                                   \
	stack_shown_cell(scene, stack, expected, &(struct short_stack){ .items = { NULL } })
#define STACK_CELLS(scene, stack, expected)                                                        \
	FRAME_CELLS(scene, stack), stack_truncated_cell(scene, stack),                             \
		SHOWN_STACK_CELL(scene, stack, expected)
#define SCALED_CELLS(scaled) cell_uint(scaled), cell_text((scaled) ? "~" : "")
#define SAMPLED_STACK_CELLS(scene, row)                                                            \
	SCALED_CELLS((row)->scaled), STACK_CELLS(scene, (row)->stack, true)
