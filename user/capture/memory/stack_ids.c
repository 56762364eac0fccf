#include "capture/memory/stack_ids.h"

#include "base/macros.h"
#include "capture/ring/emit.h"
#include "symbols/stacks.h"

/* If too few came free, the next try waits for this many samples. */
#define SAMPLES_BETWEEN_TRIES 8192

void stack_ids_recycle(struct capture *capture)
{
	capture->samples_since_recycling++;
	if (stacks_ids_left(capture->stacks) ||
	    capture->samples_since_recycling < SAMPLES_BETWEEN_TRIES)
		return;

	struct stack_set needed = { 0 };
	struct stack_set dropped = { 0 };

	capture->samples_since_recycling = 0;
	capture->options.mark_needed_stacks(capture->options.sink.context, &needed);
	ID_MAP_FOR_EACH(void, unclaimed, &capture->sampled_stacks)
		stack_set_add(&needed, (uintptr_t)unclaimed);
	stacks_keep_only(capture->stacks, &needed, &dropped);
	for (uint32_t word = 0; word < ARRAY_SIZE(dropped.words); word++)
		capture_emit(capture,
			     &(struct event){
				     .type = EVENT_STACKS_DROPPED,
				     .stacks_dropped = { word, dropped.words[word],
							 word + 1 == ARRAY_SIZE(dropped.words) } });
}
