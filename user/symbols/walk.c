#include "symbols/walk.h"

#include <string.h>

#include "symbols/frames/target_memory.h"
#include "symbols/unwind/guess.h"

/* Frames that a runtime hides do not fill the trail. */
#define MAX_STEPS 1024
#define GUESSED_REMARK ", guessed"

struct walk {
	struct lookup *lookup;
	const struct runtimes *runtimes;
	struct unwinder unwinder;
	struct step step;
	bool is_guessed; /* the way to the current frame */
};

static const struct site *mark_as_guessed(struct sites *sites, const struct site *site)
{
	uint64_t key = hash_combine(site->hash, hash_text(GUESSED_REMARK));

	return sites_find(sites, key)
		       ?: sites_add(sites, key, code_copy_frames(&site->code, GUESSED_REMARK));
}

/* The 32-bit vdso, which is not ours to read, enters the kernel with three registers pushed. */
static bool leave_narrow_vdso(struct unwinder *unwinder, const struct region *region,
			      enum unwind_result *result)
{
	const int32_t word = sizeof(uint32_t);

	if (!unwinder->sample->is_narrow || unwinder->ip != unwinder->sample->ip ||
	    unwinder->ip_is_exact || strcmp(region->vma.name, "[vdso]") != 0)
		return false;

	struct frame_rule *rule = frame_rule_fixed(4 * word, word, 4 * word);

	*result = unwinder_step(unwinder, rule);
	free(rule);
	return true;
}

static enum unwind_result take_step(struct walk *walk)
{
	struct step *step = &walk->step;
	uint64_t address = unwinder_address(&walk->unwinder);
	struct region *region = lookup_region(walk->lookup, address);
	enum unwind_result result;

	if (!region)
		return UNWIND_LOST;
	if (leave_narrow_vdso(&walk->unwinder, region, &result))
		return result;

	const struct site *site = lookup_site(walk->lookup, region, address);

	*step = (struct step){ step->trail,       step->sites, &walk->unwinder, &region->vma,
			       !region->identity, site,        site->code.rule, false };
	runtimes_name(walk->runtimes, step);
	if (step->shown)
		trail_add(step->trail, walk->is_guessed && step->shown == site
					       ? mark_as_guessed(step->sites, site)
					       : step->shown);
	walk->is_guessed = !step->has_moved && !step->rule && site->code.lacks_tables;
	if (walk->is_guessed)
		return unwinder_guess(&walk->unwinder,
				      &(struct code_source){ lookup_read_code, walk->lookup });
	return step->has_moved ? UNWIND_STEPPED : unwinder_step(&walk->unwinder, step->rule);
}

bool walk_stack(struct lookup *lookup, const struct runtimes *runtimes,
		const struct stack_image *sample, struct trail *trail)
{
	struct walk walk = { lookup, runtimes,
			     .step = { .trail = trail,
				       .sites = &lookup->locator->sites,
				       .unwinder = &walk.unwinder } };
	enum unwind_result result = UNWIND_STEPPED;
	bool is_whole = true;

	trail->depth = trail->site_count = 0;
	unwinder_init(&walk.unwinder, sample);
	target_begin_reading();
	runtimes_begin(runtimes, sample);
	for (int steps = 0; result == UNWIND_STEPPED && steps < MAX_STEPS && !trail_is_full(trail);
	     steps++) {
		result = take_step(&walk);
		if (result == UNWIND_STEPPED)
			continue;
		walk.step.has_moved = walk.is_guessed = false;
		is_whole &= runtimes_finish(runtimes, &walk.step);
		result = walk.step.has_moved ? UNWIND_STEPPED : result;
	}
	target_end_reading();
	return is_whole && result == UNWIND_FINISHED && !trail_is_full(trail);
}
