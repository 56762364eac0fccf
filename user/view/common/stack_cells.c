#include "view/common/stack_cells.h"

#include <stdio.h>

#include "event/names.h"

const struct known_stack *stack_find(const struct scene *scene, uint32_t stack)
{
	return stack_table_find(model_stacks(scene->context->model), stack);
}

struct cell stack_frames_cell(const struct scene *scene, uint32_t stack)
{
	const struct known_stack *known = stack_find(scene, stack);

	return known ? cell_list(known->frames, known->depth) : cell_list(NULL, 0);
}

struct cell stack_truncated_cell(const struct scene *scene, uint32_t stack)
{
	const struct known_stack *known = stack_find(scene, stack);

	return known ? cell_uint(known->truncated) : cell_null();
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool stack_has_frame(const struct scene *scene, uint32_t stack, const char *prefix)
{
	const struct known_stack *known = stack_find(scene, stack);

	for (uint32_t i = 0; known && i < known->depth; i++)
		if (starts_with(known->frames[i], prefix))
			return true;
	return false;
}

bool stack_is_nameless_jit(const struct scene *scene, uint32_t stack)
{
	const struct known_stack *known = stack_find(scene, stack);

	return known && starts_with(known->frames[0], "[jit]+");
}

struct cell stack_places_cell(const struct scene *scene, uint32_t stack, enum place_part part,
			      struct place_lists *storage)
{
	const struct known_stack *known = stack_find(scene, stack);
	uint32_t depth = known ? known->depth : 0;

	for (uint32_t i = 0; i < depth; i++) {
		struct frame_place place =
			known->places ? known->places[i] : (struct frame_place){ .file = "" };

		if (part == PLACE_LINE && place.line)
			snprintf(storage->numbers[i], sizeof(storage->numbers[i]), "%u",
				 place.line);
		storage->items[i] = part == PLACE_FILE   ? place.file
				    : part == PLACE_LINE ? storage->numbers[i]
							 : language_name(place.language);
	}
	return cell_list(storage->items, depth);
}

struct cell stack_shown_cell(const struct scene *scene, uint32_t stack, bool expected,
			     struct short_stack *storage)
{
	const struct known_stack *known = stack_find(scene, stack);

	if (known)
		return short_stack_cell(known, storage);
	storage->items[0] = "(no stack was taken)";
	return cell_list(storage->items, expected && scene->trace->start.stacks != STACKS_NONE);
}

void stack_note_sampling(const struct scene *scene, struct table *table, const tally_rows *rows)
{
	bool scaled = false;

	ARRAY_FOR_EACH(row, rows)
		scaled |= row->scaled;
	if (rows->count && scene->trace->start.stacks == STACKS_NONE)
		table_add_note(table, "Stacks unavailable: traced with --stacks none");
	else if (scaled && scene->trace->start.stacks == STACKS_ALL)
		table_add_note(table, "Rows marked ~ are scaled, as the ring had no room for some "
				      "stacks; a larger --buffer helps.");
	else if (scaled)
		table_add_note(table, "Rows marked ~ are scaled from a sample of stacks; --stacks "
				      "all takes every one.");
}
