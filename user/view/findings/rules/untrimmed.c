/* Pages with no live block come to 8 MiB beyond the error, and to a third of a resident heap. */
#include "view/findings/culprit.h"

#define LEAST_RETURNABLE (8 * MIB)
#define LEAST_PART 3

static const char *remedy_for(const char *allocator)
{
	static const struct {
		const char *name, *remedy;
	} known[] = {
		{ "libc.so", "malloc_trim(0)" },
		{ "jemalloc", "MALLOC_CONF=background_thread:true" },
		{ "tcmalloc", "a higher TCMALLOC_RELEASE_RATE" },
		{ "mimalloc", "mi_collect(true)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (strstr(allocator, known[i].name))
			return known[i].remedy;
	return "a trim";
}

void untrimmed_rule(struct inquiry *inquiry)
{
	const struct reckoned_heap *worst = NULL;

	ARRAY_FOR_EACH(heap, &inquiry->heaps) {
		const struct heap_reckoning *parts = &heap->reckoning;

		if (parts->returnable_bytes >= LEAST_RETURNABLE + parts->error_bytes &&
		    parts->returnable_bytes >= heap_resident_bytes(parts) / LEAST_PART &&
		    (!worst || parts->returnable_bytes > worst->reckoning.returnable_bytes))
			worst = heap;
	}
	if (!worst)
		return;
	finding_add(inquiry,
		    (struct finding){ "untrimmed", URGENCY_DIAGNOSED, worst->process->pid,
				      .bytes = worst->reckoning.returnable_bytes, .view = "heap" },
		    "In %s, the allocator is keeping free memory: %s of its %s has no live block "
		    "in it, and %s could give that back.",
		    culprit_process(inquiry->scene, worst->process->pid).text,
		    units_bytes(worst->reckoning.returnable_bytes).text,
		    units_bytes(heap_resident_bytes(&worst->reckoning)).text,
		    remedy_for(worst->heap->allocator));
}
