/*
 * Python's small objects have grown by 2 MiB, with 2,000 more of one class; or else by 8 MiB. A
 * class is named first, since it says more than the dicts and strings that its objects hold.
 */
#include "view/findings/culprit.h"

#define LEAST_GAIN_WITH_CLASS ((int64_t)(2 * MIB))
#define LEAST_GAIN ((int64_t)(8 * MIB))
#define LEAST_OBJECTS 2000
#define NAMED_TYPES 3

static void name_types(struct finding *finding, const type_list *types,
		       const struct counted_type *lead)
{
	size_t named = 1;

	finding_append(finding, "+%s %s", units_count(lead->more_objects).text, lead->type->name);
	ARRAY_FOR_EACH(each, types)
		if (each != lead && each->process == lead->process &&
		    each->more_objects >= LEAST_OBJECTS && named++ < NAMED_TYPES)
			finding_append(finding, ", +%s %s", units_count(each->more_objects).text,
				       each->type->name);
}

void multiplying_rule(struct inquiry *inquiry)
{
	type_list types = heaps_gather_types(inquiry->scene);
	const struct counted_type *class = NULL;
	int64_t gain = 0;

	ARRAY_FOR_EACH(each, &types) {
		if (each->process != types.items->process)
			continue;
		__builtin_add_overflow(gain, each->more_bytes, &gain);
		if (!class && each->type->is_class && each->more_objects >= LEAST_OBJECTS)
			class = each;
	}
	if (types.count && gain >= (class ? LEAST_GAIN_WITH_CLASS : LEAST_GAIN)) {
		const struct process *process = types.items->process;
		const struct census *census = &process->space->census;
		struct finding *finding =
			finding_add(inquiry,
				    (struct finding){ "multiplying", URGENCY_DIAGNOSED,
						      process->pid, .bytes = gain, .view = "heap" },
				    "Python's objects are multiplying: ");

		name_types(finding, &types, class ?: types.items);
		finding_append(finding, "; %s more in %s. gc.get_referrers() says what keeps one.",
			       units_bytes(gain).text,
			       units_duration(census->latest_ns - census->first_ns).text);
	}
	ARRAY_FREE(&types);
}
