#include "model/calls/groups.h"

static void free_group(void *item)
{
	struct call_group *group = item;

	distribution_clear(&group->self);
	distribution_clear(&group->cum);
	free(group);
}

void group_table_clear(struct group_table *table)
{
	id_map_clear(&table->by_key, free_group);
}

struct call_group *group_table_row(struct group_table *table, const struct function *function,
				   uint32_t cpu, const struct tag_set *tags)
{
	/* No machine has a CPU whose number loses bits here. */
	uint64_t key =
		((uint64_t)cpu << TAG_SET_BITS | tags->id) << FUNCTION_INDEX_BITS | function->index;
	struct call_group *group = id_map_get(&table->by_key, key);

	if (group)
		return group;
	group = NEW(struct call_group);
	*group = (struct call_group){ .function = function, .cpu = cpu, .tags = tags };
	id_map_put(&table->by_key, key, group);
	return group;
}

void call_group_add(struct call_group *group, const struct call_record *record)
{
	group->folded += record->folded;
	if (record->outcome == CALL_OPEN || record->outcome == CALL_INVALID) {
		group->invalid++;
		return;
	}
	group->count++;
	group->invalid -= record->resumed && group->invalid;
	if (record->outcome == CALL_ESTIMATED) {
		group->estimated++;
		group->estimated_ns = saturating_add(group->estimated_ns, record->self_ns);
	} else if (record->outcome == CALL_TIMED) {
		distribution_add(&group->self, record->self_ns);
		distribution_add(&group->cum, record->cum_ns);
	}
}

void call_group_merge(struct call_group *into, const struct call_group *from)
{
	into->count = saturating_add(into->count, from->count);
	into->invalid += from->invalid;
	into->folded += from->folded;
	into->estimated += from->estimated;
	into->estimated_ns = saturating_add(into->estimated_ns, from->estimated_ns);
	distribution_merge(&into->self, &from->self);
	distribution_merge(&into->cum, &from->cum);
}

uint64_t call_group_self_ns(const struct call_group *group)
{
	return saturating_add(group->self.sum, group->estimated_ns);
}

uint64_t call_group_cum_ns(const struct call_group *group)
{
	return saturating_add(group->cum.sum, group->estimated_ns);
}
