#include "symbols/go/go.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/go/table.h"

struct go {
	const struct go_stack *other; /* of this sample, until it has been used */
	struct stack_image image;     /* of that */
	struct unwinder resumed;      /* where the goroutine goes on after a callback's C frames */
	bool is_in_callback;
};

static void *recognise(const struct candidate *candidate)
{
	if (!go_is_in(candidate->elf))
		return NULL;

	AUTO_FREE struct go_table *table = go_table_open(candidate->elf);

	return table ? NEW(struct go)
		     : candidate_refuse(candidate,
					"%s shows no Go lines: its table is not in the format of "
					"Go 1.18 or later.",
					candidate->name);
}

static void begin(void *state, const struct stack_image *sample)
{
	struct go *go = state;

	go->other = image_extra(sample, EXTRA_GO_STACK, sizeof(struct go_stack));
	go->is_in_callback = false;
}

static void go_to_other_stack(struct go *go, struct unwinder *unwinder, uint64_t ip,
			      bool ip_is_exact)
{
	go->image = (struct stack_image){ .pid = unwinder->sample->pid,
					  .ip = ip,
					  .ip_is_exact = ip_is_exact,
					  .sp = go->other->sp,
					  .bytes = go->other->bytes,
					  .size = MIN(go->other->size, sizeof(go->other->bytes)) };
	go->other = NULL;
	unwinder_init(unwinder, &go->image);
}

static bool is_function(const struct step *step, const char *name)
{
	const char *frame = step->shown ? code_outer_frame(&step->shown->code) : "";

	return strncmp(frame, name, strlen(name)) == 0 && frame[strlen(name)] == ' ';
}

static bool switches_stacks(const struct step *step)
{
	return is_function(step, "runtime.systemstack") ||
	       is_function(step, "runtime.asmcgocall") || is_function(step, "runtime.morestack") ||
	       is_function(step, "runtime.mcall");
}

/*
 * A callback has a frame of the same size on both stacks, and C called the one on the system's. Of
 * callbacks within callbacks, only the innermost has its C frames.
 */
static void pass_callback(struct go *go, struct step *step)
{
	go->resumed = *step->unwinder;
	if (unwinder_step(&go->resumed, step->rule) != UNWIND_STEPPED)
		return;
	go->resumed.ip_is_exact = true; /* it was saved, and is no return address */
	go->is_in_callback = go->other && !go->other->ip;
	step->has_moved = !go->is_in_callback;
	if (go->is_in_callback)
		go_to_other_stack(go, step->unwinder, step->unwinder->ip, false);
	else
		*step->unwinder = go->resumed;
}

static bool return_to_goroutine(struct go *go, struct unwinder *unwinder)
{
	if (go->is_in_callback)
		*unwinder = go->resumed;
	else if (go->other && go->other->ip)
		go_to_other_stack(go, unwinder, go->other->ip, true);
	else
		return false;
	go->is_in_callback = false;
	return true;
}

static void name(void *state, struct step *step)
{
	static const struct frame_rule end = { .is_outermost = true };
	struct go *go = state;

	if (is_function(step, "runtime.systemstack_switch")) {
		step->shown = NULL; /* it only stands in for the switch */
	} else if (is_function(step, "runtime.cgocallback")) {
		pass_callback(go, step);
	} else if (is_function(step, "runtime.callCgoMmap") ||
		   is_function(step, "runtime.callCgoMunmap")) {
		step->rule = NULL; /* they align the stack pointer, which their tables do not say */
	} else if (switches_stacks(step)) {
		step->has_moved = return_to_goroutine(go, step->unwinder);
		step->rule = &end; /* what lies above is stale */
	}
}

/* C code that cannot be unwound must not cost the Go frames that called it. */
static bool finish(void *state, struct step *step)
{
	step->has_moved = return_to_goroutine(state, step->unwinder);
	return true;
}

const struct runtime go_runtime = {
	.recognise = recognise, .release = free, .begin = begin, .name = name, .finish = finish
};
