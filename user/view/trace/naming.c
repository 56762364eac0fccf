#include "view/trace/naming.h"

#include <stdio.h>
#include <string.h>

#include "model/stack/origin.h"
#include "view/common/holders.h"
#include "view/common/stack_cells.h"

/* Less than this is mostly a program's start, in the loader and the C library. */
#define LEAST_BYTES (4 * MIB)
#define GOOD_SHARE 0.8

struct naming {
	uint64_t bytes, named_bytes;
	uint64_t worst_bytes; /* of the largest stack that has no such frame */
	const struct known_stack *worst;
};

static void weigh(struct naming *naming, const struct known_stack *stack, uint64_t bytes)
{
	const char *frame = stack ? stack->frames[stack->blame.frame] : "";

	naming->bytes += bytes;
	if (stack && stack->blame.role == ROLE_OWN &&
	    frame_function_length(frame) < strlen(frame)) {
		naming->named_bytes += bytes;
	} else if (bytes > naming->worst_bytes) {
		naming->worst_bytes = bytes;
		naming->worst = stack;
	}
}

static struct naming of_creators(const struct scene *scene)
{
	peak_holders holders = holders_at_peak(scene);
	struct naming naming = { 0 };

	ARRAY_FOR_EACH(holder, &holders)
		weigh(&naming, stack_find(scene, holder->stack),
		      MIN(holder->grown_bytes, holder->real_bytes));
	ARRAY_FREE(&holders);
	return naming;
}

static struct naming of_touchers(const struct scene *scene)
{
	tally_rows rows = tally_list(&scene->activity->faulted, FAULTED_BYTES);
	struct naming naming = { 0 };

	ARRAY_FOR_EACH(row, &rows)
		weigh(&naming, stack_find(scene, row->stack), row->values.of[FAULTED_BYTES]);
	ARRAY_FREE(&rows);
	return naming;
}

static double share_of(struct naming naming)
{
	return naming.bytes >= LEAST_BYTES ? (double)naming.named_bytes / (double)naming.bytes : -1;
}

static void note_remedy(const struct scene *scene, struct table *health, const char *opening,
			const struct known_stack *stack)
{
	const char *frame = stack ? stack->frames[stack->blame.frame] : "";

	if (!stack)
		table_add_note(health, "%s; %s.", opening,
			       scene->trace->start.stacks == STACKS_NONE ? "leave out --stacks none"
			       : scene->trace->start.light ? "the full mode takes more stacks"
							   : "--stacks all takes every stack");
	else if (stack->blame.role == ROLE_OWN)
		table_add_note(health,
			       "%s; install the debug symbols of %.*s, or add --debuginfod.",
			       opening, (int)strcspn(frame, "+"), frame);
	else if (strncmp(frame, "[jit]", strlen("[jit]")) == 0)
		table_add_note(health, "%s; have the runtime write a perf map.", opening);
	else
		table_add_note(health, "%s; the rest is the work of %s.", opening,
			       stack->blame.role == ROLE_LIBRARY
				       ? "libraries, with none of it on the stack"
			       : stack->truncated
				       ? "code that could not be unwound; its debug file would help"
				       : "the runtime itself");
}

struct cell naming_judge(const struct scene *scene, struct table *health)
{
	if (!scene->has_pages || !scene->context->final)
		return cell_null();

	struct naming creators = of_creators(scene);
	struct naming touchers = of_touchers(scene);
	struct naming best = share_of(creators) > share_of(touchers) ? creators : touchers;
	char opening[96];

	if (share_of(best) < 0 || creators.bytes < LEAST_BYTES)
		return cell_null();
	snprintf(opening, sizeof(opening),
		 "%s of the growth has a named frame in the program's own code",
		 units_percent(share_of(best)).text);
	if (share_of(best) < GOOD_SHARE)
		note_remedy(scene, health, opening, best.worst);
	else
		table_add_note(health, "%s.", opening);
	return cell_real(share_of(best));
}
