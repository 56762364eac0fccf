#include "view/common/heaps.h"

#include "model/memory/reckon/heap_pages.h"

heap_list heaps_gather(const struct scene *scene)
{
	heap_list heaps = { 0 };

	SCENE_FOR_EACH_OWNER(process, scene)
		if (process->space->heap)
			ARRAY_PUSH(&heaps, (struct reckoned_heap){
						   process, process->space->heap,
						   heap_reckon(process->space,
							       model_stacks(scene->context->model),
							       scene_moment_of(scene, process)) });
	return heaps;
}

void heaps_free(heap_list *heaps)
{
	ARRAY_FOR_EACH(heap, heaps)
		ARRAY_FREE(&heap->reckoning.rows);
	ARRAY_FREE(heaps);
}

double heap_trend(const struct heap *heap, const struct heap_flow *flow)
{
	double half_ns = (double)(heap->latest_call_ns - heap->first_call_ns) / 2;
	double gain = (double)flow->live_bytes - (double)heap_live_at_quarter(heap, flow, 2);

	return half_ns ? gain * NS_PER_SECOND / half_ns : 0;
}

double heap_row_error(const struct heap_row *row)
{
	return 2 * sqrt(row->variance) / (double)MAX(row->flow.live_bytes, 1);
}

static int most_grown_first(const void *left, const void *right)
{
	const struct counted_type *a = left;
	const struct counted_type *b = right;

	return COMPARE(b->more_bytes, a->more_bytes) ?: COMPARE(b->type->bytes, a->type->bytes) ?:
	       COMPARE(a->process->serial, b->process->serial) ?: strcmp(a->type->name, b->type->name);
}

type_list heaps_gather_types(const struct scene *scene)
{
	type_list types = { 0 };

	SCENE_FOR_EACH_OWNER(process, scene)
		ID_MAP_FOR_EACH(const struct census_type, type, &process->space->census.types)
			if (type->census == process->space->census.latest)
				ARRAY_PUSH(&types,
					   (struct counted_type){
						   process, type,
						   (int64_t)(type->objects - type->first_objects),
						   (int64_t)(type->bytes - type->first_bytes) });
	ARRAY_SORT(&types, most_grown_first);
	return types;
}

const char *heap_next_step(enum heap_manager manager)
{
	switch (manager) {
	case MANAGER_PYTHON:
		return "--heap says which types fill Python's heap, and tracemalloc who keeps them";
	case MANAGER_GO:
		return "it is in Go's collected heap: see go tool pprof "
		       "http://HOST/debug/pprof/heap";
	case MANAGER_JVM:
		return "it is in the JVM's collected heap: see jcmd PID GC.class_histogram";
	case MANAGER_V8:
		return "it is in V8's collected heap: run node --heapsnapshot-signal=SIGUSR2, or "
		       "use --inspect";
	default:
		return "--heap says whose blocks stay";
	}
}
