#include "view/common/stack_cells.h"

#define SHOWN_WIDTH 155
#define ARROW_WIDTH 3

static const struct known_stack *find_stack(const struct scene *scene, uint32_t stack)
{
	return stack_table_find(model_stacks(scene->context->model), stack);
}

struct cell stack_frames_cell(const struct scene *scene, uint32_t stack)
{
	const struct known_stack *known = find_stack(scene, stack);

	return known ? cell_list(known->frames, known->depth) : cell_list(NULL, 0);
}

struct cell stack_truncated_cell(const struct scene *scene, uint32_t stack)
{
	const struct known_stack *known = find_stack(scene, stack);

	return known ? cell_uint(known->truncated) : cell_null();
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool stack_has_frame(const struct scene *scene, uint32_t stack, const char *prefix)
{
	const struct known_stack *known = find_stack(scene, stack);

	for (uint32_t i = 0; known && i < known->depth; i++)
		if (starts_with(known->frames[i], prefix))
			return true;
	return false;
}

bool stack_is_nameless_jit(const struct scene *scene, uint32_t stack)
{
	const struct known_stack *known = find_stack(scene, stack);

	return known && starts_with(known->frames[0], "[jit]+");
}

struct frame_range {
	uint32_t first, end;
};

/* Leaves out the insides of the C library and the allocator, and all that comes before main. */
static struct frame_range own_frames(const struct known_stack *stack)
{
	struct frame_range own = { 0, stack->depth };

	for (uint32_t i = 0; i < own.end; i++) {
		if (starts_with(stack->frames[i], "main ("))
			own.end = i + 1;
		else if (i && starts_with(stack->frames[i], "__libc_start_"))
			own.end = i;
	}
	while (own.first < own.end && frame_is_runtime(stack->frames[own.first]))
		own.first++;
	if (own.first == own.end)
		return (struct frame_range){ 0, MIN(own.end, 2) };
	while (frame_is_runtime(stack->frames[own.end - 1]))
		own.end--;
	own.first -= own.first > 0;
	return own;
}

/* Whether both are "module+0xoffset" in one module. */
static bool both_nameless_in_one_module(const char *a, const char *b)
{
	const char *offset = strstr(a, "+0x");

	return offset && !strchr(a, '(') && strncmp(a, b, offset - a + strlen("+0x")) == 0;
}

/* Text names a module once for each run of frames in it. */
static size_t width_of(const char *frame, const char *previous)
{
	const char *module = strrchr(frame, '(');

	return module && strstr(previous, module) ? (size_t)(module - frame) : strlen(frame);
}

struct cell stack_shown_cell(const struct scene *scene, uint32_t stack, bool expected,
			     struct shown_frames *storage)
{
	const struct known_stack *known = find_stack(scene, stack);
	uint32_t count = 0;
	size_t width = 0;

	if (!known) {
		storage->frames[0] = "(no stack was taken)";
		return cell_list(storage->frames,
				 expected && scene->trace->start.stacks != STACKS_NONE);
	}

	struct frame_range own = own_frames(known);

	for (; own.first < own.end && count < SHOWN_FRAMES_MAX; own.first++) {
		const char *frame = known->frames[own.first];

		if (count && both_nameless_in_one_module(frame, storage->frames[count - 1]))
			continue;
		width += width_of(frame, count ? storage->frames[count - 1] : "") + ARROW_WIDTH;
		if (width > SHOWN_WIDTH && count > 1)
			break;
		storage->frames[count++] = frame;
	}
	if (own.first < own.end)
		storage->frames[count++] = "…";
	else if (known->truncated && own.end == known->depth)
		storage->frames[count++] = "(truncated)";
	return cell_list(storage->frames, count);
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
