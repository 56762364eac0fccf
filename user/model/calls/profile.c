#include "model/calls/profile.h"

#include "model/calls/records.h"

struct regrouping {
	const struct call_model *calls;
	struct group_table *table;
	enum call_grouping grouping;
	bool final;
};

static struct call_group *row_for(const struct regrouping *regrouping,
				  const struct function *function, uint32_t cpu,
				  const struct tag_set *tags)
{
	if (regrouping->grouping != BY_FUNCTION_AND_CPU)
		cpu = CPU_UNKNOWN;
	if (regrouping->grouping != BY_FUNCTION_AND_TAGS)
		tags = tag_table_set(regrouping->calls->tags, 0);
	return group_table_row(regrouping->table, function, cpu, tags);
}

static void add_record(void *context, const struct call_record *record, const struct tag_set *tags)
{
	const struct regrouping *regrouping = context;

	if (record->outcome != CALL_OPEN || regrouping->final)
		call_group_add(row_for(regrouping, record->function, record->cpu, tags), record);
}

static int most_time_first(const void *left, const void *right)
{
	const struct call_group *a = *(const void *const *)left;
	const struct call_group *b = *(const void *const *)right;

	return COMPARE(call_group_cum_ns(b), call_group_cum_ns(a))
		?: COMPARE(b->count, a->count)
		?: function_compare(a->function, b->function)
		?: COMPARE(a->cpu, b->cpu)
		?: tag_set_compare(a->tags, b->tags);
}

struct call_profile call_profile_of(const struct call_model *calls, enum call_grouping grouping,
				    bool final)
{
	struct call_profile profile = { 0 };
	struct regrouping regrouping = { calls, &profile.table, grouping, final };
	const struct call_group *group;
	size_t position = 0;

	while ((group = id_map_next(&calls->groups.by_key, &position)))
		call_group_merge(row_for(&regrouping, group->function, group->cpu, group->tags),
				 group);
	position = 0;
	for (const struct call_stack *stack; (stack = id_map_next(&calls->stacks, &position));)
		records_visit(calls, stack, add_record, &regrouping);
	position = 0;
	while ((group = id_map_next(&profile.table.by_key, &position)))
		ARRAY_PUSH(&profile.groups, group);
	ARRAY_SORT(&profile.groups, most_time_first);
	return profile;
}

void call_profile_clear(struct call_profile *profile)
{
	ARRAY_FREE(&profile->groups);
	group_table_clear(&profile->table);
}
