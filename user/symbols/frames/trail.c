#include "symbols/frames/trail.h"

void trail_add(struct trail *trail, const struct site *site)
{
	if (site->code.frames.count && !trail_is_full(trail))
		trail->sites[trail->site_count++] = site;
	ARRAY_FOR_EACH(frame, &site->code.frames) {
		if (trail_is_full(trail))
			break;
		trail->frames[trail->depth] = frame->text;
		trail->places[trail->depth++] = frame->place;
	}
}

struct stack_event trail_event(const struct trail *trail, bool truncated)
{
	struct stack_event stack = { .depth = trail->depth,
				     .frames = trail->frames,
				     .truncated = truncated };

	for (uint32_t i = 0; i < trail->depth && !stack.places; i++)
		if (trail->places[i].language != LANGUAGE_NATIVE || trail->places[i].line)
			stack.places = trail->places;
	return stack;
}

uint64_t trail_hash(const struct trail *trail, bool truncated)
{
	uint64_t hash = truncated;

	for (uint32_t i = 0; i < trail->site_count; i++)
		hash = hash_combine(hash, trail->sites[i]->hash);
	return hash;
}
