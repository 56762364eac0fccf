#include "view/common/cold.h"

static int coldest_first(const void *left, const void *right)
{
	const struct cold_owner *a = left;
	const struct cold_owner *b = right;

	return COMPARE(b->owner->cold_bytes, a->owner->cold_bytes) ?:
	       COMPARE(a->process->serial, b->process->serial) ?: COMPARE(a->owner, b->owner);
}

static uint64_t idle_ns_of(const struct scene *scene, const struct heat *heat,
			   const struct heat_owner *owner)
{
	double periods =
		(double)owner->idle_periods * (double)scene->page_size / (double)owner->cold_bytes;

	return (uint64_t)fmin(periods * (double)heat->total_ns / (double)heat->periods, 0x1p62);
}

struct cold_memory cold_memory_gather(const struct scene *scene)
{
	struct cold_memory cold = { 0 };

	SCENE_FOR_EACH_OWNER(process, scene) {
		const struct heat *heat = process->space->heat;

		if (!heat || !heat->period.length_ns)
			continue;
		cold.period_ns = MAX(cold.period_ns, heat->period.length_ns);
		ARRAY_FOR_EACH(owner, &heat->owners) {
			cold.resident_bytes += owner->resident_bytes;
			cold.touched_bytes += owner->resident_bytes - owner->cold_bytes;
			if (owner->cold_bytes)
				ARRAY_PUSH(
					&cold.owners,
					(struct cold_owner){ process, owner,
							     &heat->mappings.items[owner->mapping],
							     idle_ns_of(scene, heat, owner) });
		}
	}
	ARRAY_SORT(&cold.owners, coldest_first);
	return cold;
}
