#include "model/process/cgroups.h"

#include "base/alloc.h"
#include "base/array.h"

void cgroup_table_deinit(struct cgroup_table *table)
{
	id_map_clear(&table->by_key, free);
}

static int compare_ages(const void *a, const void *b)
{
	return COMPARE((*(struct cgroup *const *)a)->updated,
		       (*(struct cgroup *const *)b)->updated);
}

static void forget_older_half(struct cgroup_table *table)
{
	ARRAY(struct cgroup *) all = { 0 };
	size_t position = 0;

	for (struct cgroup *cgroup; (cgroup = id_map_next(&table->by_key, &position));)
		ARRAY_PUSH(&all, cgroup);
	ARRAY_SORT(&all, compare_ages);
	for (size_t i = 0; i < all.count / 2; i++)
		free(id_map_remove(&table->by_key, cgroup_key(all.items[i]->path)));
	ARRAY_FREE(&all);
}

void cgroup_table_update(struct cgroup_table *table, const struct cgroup_event *usage)
{
	uint64_t key = cgroup_key(usage->path);
	struct cgroup *cgroup = id_map_get(&table->by_key, key);

	if (!cgroup) {
		if (table->by_key.count >= CGROUPS_MAX)
			forget_older_half(table);
		cgroup = xcalloc(1, sizeof(*cgroup) + strlen(usage->path) + 1);
		memcpy(cgroup->path, usage->path, strlen(usage->path));
		id_map_put(&table->by_key, key, cgroup);
	}
	cgroup->usage = *usage;
	cgroup->usage.path = cgroup->path;
	cgroup->peak_bytes = MAX(cgroup->peak_bytes, usage->charge_bytes);
	cgroup->updated = ++table->updates;
}

void cgroup_table_reset_activity(struct cgroup_table *table)
{
	size_t position = 0;

	for (struct cgroup *cgroup; (cgroup = id_map_next(&table->by_key, &position));)
		cgroup->peak_bytes = cgroup->usage.charge_bytes;
}
