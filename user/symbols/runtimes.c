#include "symbols/runtimes.h"

#include "symbols/go/go.h"
#include "symbols/jvm/jvm.h"
#include "symbols/python/python.h"
#include "symbols/v8/v8.h"

#define RUNTIME_ADDRESS(name) &name##_runtime,

static const struct runtime *const all[] = { RUNTIME_LIST(RUNTIME_ADDRESS) };

/* The index of each runtime that the process has, and that has the @member. */
#define FOR_EACH_WITH(member, i, runtimes)                                                         \
	for (size_t(i) = 0; (i) < ARRAY_SIZE(all); (i)++)                                          \
		if ((runtimes)->states[i] && all[i]->member)

bool runtimes_recognise(struct runtimes *runtimes, const struct candidate *candidate)
{
	bool may_be_one = false;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		runtimes->states[i] = runtimes->states[i] ?: all[i]->recognise(candidate);
		may_be_one |= runtimes->states[i] != NULL;
	}
	return may_be_one;
}

void runtimes_clear(struct runtimes *runtimes)
{
	FOR_EACH_WITH(release, i, runtimes)
		all[i]->release(runtimes->states[i]);
	*runtimes = (struct runtimes){ 0 };
}

void runtimes_hear(const struct runtimes *runtimes, const void *extra, size_t size)
{
	FOR_EACH_WITH(hear, i, runtimes)
		all[i]->hear(runtimes->states[i], extra, size);
}

void runtimes_begin(const struct runtimes *runtimes, const struct stack_image *sample)
{
	FOR_EACH_WITH(begin, i, runtimes)
		all[i]->begin(runtimes->states[i], sample);
}

void runtimes_name(const struct runtimes *runtimes, struct step *step)
{
	FOR_EACH_WITH(name, i, runtimes)
		all[i]->name(runtimes->states[i], step);
}

bool runtimes_finish(const struct runtimes *runtimes, struct step *step)
{
	bool is_whole = true;

	FOR_EACH_WITH(finish, i, runtimes)
		is_whole &= all[i]->finish(runtimes->states[i], step);
	return is_whole;
}

void runtimes_label(const struct runtimes *runtimes, const struct vma_finder *finder)
{
	FOR_EACH_WITH(label, i, runtimes)
		all[i]->label(runtimes->states[i], finder);
}

bool runtimes_read_late(const struct runtimes *runtimes)
{
	FOR_EACH_WITH(reads_late, i, runtimes)
		return true;
	return false;
}

void runtimes_count_objects(const struct runtimes *runtimes)
{
	FOR_EACH_WITH(count_objects, i, runtimes)
		all[i]->count_objects(runtimes->states[i]);
}
