#include "view/findings/culprit.h"

#include <stdio.h>

#include "base/cleanup.h"

#define SUMMED_FRAMES 2
#define MOST_NAMED_FRAMES 4
#define LONG_NAME_BYTES 120

struct suspect {
	struct culprit sum;
	uint64_t largest;
};

static uint64_t function_key(const struct scene *scene, uint32_t stack)
{
	const struct known_stack *known = stack_find(scene, stack);

	return known ? hash_text(known->frames[known->blame.frame]) : 0;
}

static bool caller_tells_more(const struct known_stack *stack, uint32_t frame)
{
	static const char *const outermost[] = { "main ", "main.main ", "<module> ", NULL };
	uint32_t caller = frame + 1;

	if (caller >= stack->depth || stack->blame.role != ROLE_OWN ||
	    starts_with_any(stack->frames[caller], outermost) ||
	    frame_function_length(stack->frames[caller]) == strlen(stack->frames[caller]))
		return false;
	return blame_role(stack->frames[caller], stack->places ? &stack->places[caller] : NULL,
			  stack->blame.is_scripted) == ROLE_OWN;
}

uint32_t culprit_caller(const struct known_stack *stack)
{
	return caller_tells_more(stack, stack->blame.frame) ? stack->blame.frame + 1U : 0;
}

/* How many frames two stacks have in common, from the blamed one outwards. */
static uint32_t common_frames(const struct known_stack *a, const struct known_stack *b)
{
	uint32_t count = 0;

	/* The table keeps each text once. */
	while (a->blame.frame + count < a->depth && b->blame.frame + count < b->depth &&
	       a->frames[a->blame.frame + count] == b->frames[b->blame.frame + count])
		count++;
	return count;
}

/* A sum is over a function and its caller. Callers further out are named if all stacks agree. */
static uint32_t frames_to_name(const struct scene *scene, const struct known_stack *stack)
{
	uint32_t count = 1;

	while (count < MOST_NAMED_FRAMES &&
	       caller_tells_more(stack, stack->blame.frame + count - 1))
		count++;
	ID_MAP_FOR_EACH(const struct known_stack, other,
			&model_stacks(scene->context->model)->by_id)
		if (common_frames(stack, other) >= SUMMED_FRAMES)
			count = MIN(count, common_frames(stack, other));
	return count;
}

uint64_t culprit_key(const struct scene *scene, uint32_t stack)
{
	const struct known_stack *known = stack_find(scene, stack);
	uint32_t caller = known ? culprit_caller(known) : 0;

	return hash_combine(function_key(scene, stack),
			    caller ? hash_text(known->frames[caller]) : 0);
}

/* Adds @part to the sum under @key, and keeps the largest sum in @best. */
static void accuse(struct id_map *suspects, uint64_t key, struct culprit part, struct culprit *best)
{
	struct suspect *suspect = id_map_get(suspects, key);

	if (!suspect)
		id_map_put(suspects, key, suspect = NEW(struct suspect));
	if (part.amount > suspect->largest) {
		suspect->largest = part.amount;
		suspect->sum.stack = part.stack;
		suspect->sum.holder = part.holder;
	}
	suspect->sum.amount += part.amount;
	if (suspect->sum.amount > best->amount)
		*best = suspect->sum;
}

struct culprit culprit_in_tally(const struct scene *scene, const struct tally *tally,
				uint32_t groups, unsigned value)
{
	tally_rows rows = tally_list(tally, value);
	struct id_map suspects = { 0 };
	struct culprit best = { 0 };

	ARRAY_FOR_EACH(row, &rows)
		if (row->stack &&
		    (groups == ANY_GROUP || (row->group < 32 && groups >> row->group & 1)))
			accuse(&suspects, culprit_key(scene, row->stack),
			       (struct culprit){ row->stack, row->values.of[value], NULL }, &best);
	id_map_clear(&suspects, free);
	ARRAY_FREE(&rows);
	return best;
}

struct culprit culprit_among_holders(const struct inquiry *inquiry, size_t offset)
{
	struct id_map suspects = { 0 };
	struct culprit best = { 0 };

	ARRAY_FOR_EACH(holder, &inquiry->holders) {
		uint64_t amount = *(const uint64_t *)((const char *)holder + offset);

		accuse(&suspects,
		       holder->stack && !holder->is_file
			       ? culprit_key(inquiry->scene, holder->stack)
			       : hash_text(holder->name),
		       (struct culprit){ holder->stack, MIN(amount, holder->real_bytes), holder },
		       &best);
	}
	id_map_clear(&suspects, free);
	return best;
}

struct frame_label culprit_name(const struct scene *scene, uint32_t stack)
{
	const struct known_stack *known = stack_find(scene, stack);
	struct frame_label label = { "code whose stack was not taken" };

	if (!known)
		return label;
	label = frame_label(known, known->blame.frame);
	for (uint32_t i = 1, count = frames_to_name(scene, known); i < count; i++) {
		AUTO_FREE char *longer = xasprintf("%s ← %s", label.text,
						   frame_label(known, known->blame.frame + i).text);

		if (strlen(longer) >= (i < SUMMED_FRAMES ? sizeof(label.text) : LONG_NAME_BYTES))
			break;
		memcpy(label.text, longer, strlen(longer) + 1);
	}
	return label;
}

const struct process *culprit_find_process(const struct scene *scene, uint32_t pid)
{
	const struct process *found = NULL;

	for (const struct process *process = scene->processes->targets; process;
	     process = process->next)
		found = process->pid == pid ? process : found;
	return found;
}

struct frame_label culprit_process(const struct scene *scene, uint32_t pid)
{
	const struct process *process = culprit_find_process(scene, pid);
	struct frame_label label;

	snprintf(label.text, sizeof(label.text), "%s (%u)", process ? process->comm : "process",
		 pid);
	return label;
}
