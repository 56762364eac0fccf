#include "model/process/cgroups.h"

#include "base/alloc.h"
#include "base/array.h"

static void clear_files(struct cgroup *cgroup)
{
	ARRAY_FOR_EACH(file, &cgroup->files)
		free((void *)file->name);
	ARRAY_FREE(&cgroup->files);
}

static void free_cgroup(void *item)
{
	struct cgroup *cgroup = item;

	clear_files(cgroup);
	ARRAY_FREE(&cgroup->history);
	free(cgroup);
}

void cgroup_table_deinit(struct cgroup_table *table)
{
	id_map_clear(&table->by_key, free_cgroup);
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
		free_cgroup(id_map_remove(&table->by_key, cgroup_key(all.items[i]->path)));
	ARRAY_FREE(&all);
}

static void remember(struct cgroup *cgroup, struct cgroup_moment moment)
{
	struct cgroup_moment *items = cgroup->history.items;
	size_t *count = &cgroup->history.count;

	if (*count > 1 &&
	    items[*count - 1].time_ns - items[*count - 2].time_ns < cgroup->history_step_ns)
		--*count;
	if (*count == CGROUP_HISTORY_MAX) {
		cgroup->history_step_ns =
			(moment.time_ns - items->time_ns) / (CGROUP_HISTORY_MAX / 2);
		*count /= 2;
		for (size_t i = 1; i < *count; i++)
			items[i] = items[2 * i];
	}
	moment.usage.path = cgroup->path;
	ARRAY_PUSH(&cgroup->history, moment);
}

void cgroup_table_update(struct cgroup_table *table, struct cgroup_moment moment)
{
	const struct cgroup_event *usage = &moment.usage;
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
	remember(cgroup, moment);
}

void cgroup_table_update_pressure(struct cgroup_table *table,
				  const struct cgroup_pressure_event *sums)
{
	struct cgroup *cgroup = id_map_get(&table->by_key, cgroup_key(sums->path));

	if (!cgroup)
		return;
	cgroup->pressure = *sums;
	cgroup->pressure.path = cgroup->path;
	if (!cgroup->has_pressure)
		cgroup->pressure_at_start = cgroup->pressure;
	cgroup->has_pressure = true;
}

void cgroup_table_add_file(struct cgroup_table *table, const struct cgroup_file_event *file)
{
	struct cgroup *cgroup = id_map_get(&table->by_key, cgroup_key(file->path));

	if (cgroup && !file->rank)
		clear_files(cgroup);
	if (cgroup && cgroup->files.count < CGROUP_FILES_MAX)
		ARRAY_PUSH(&cgroup->files,
			   (struct cgroup_file_event){ cgroup->path, xstrdup(file->name),
						       cgroup->files.count, file->is_shared_memory,
						       file->bytes });
}

void cgroup_table_reset_activity(struct cgroup_table *table)
{
	ID_MAP_FOR_EACH(struct cgroup, cgroup, &table->by_key) {
		cgroup->peak_bytes = cgroup->usage.charge_bytes;
		cgroup->pressure_at_start = cgroup->pressure;
		cgroup->history.items[0] = cgroup->history.items[cgroup->history.count - 1];
		cgroup->history.count = 1;
		cgroup->history_step_ns = 0;
	}
}

struct cgroup_pressure_event cgroup_pressure(const struct cgroup *cgroup)
{
	const struct cgroup_pressure_event *start = &cgroup->pressure_at_start;
	struct cgroup_pressure_event sums = cgroup->pressure;

	sums.some_ns = saturating_subtract(sums.some_ns, start->some_ns);
	sums.throttles = saturating_subtract(sums.throttles, start->throttles);
	sums.limit_hits = saturating_subtract(sums.limit_hits, start->limit_hits);
	sums.oom_kills = saturating_subtract(sums.oom_kills, start->oom_kills);
	sums.refaults = saturating_subtract(sums.refaults, start->refaults);
	return sums;
}

uint64_t cgroup_nearest_limit(const struct cgroup_event *usage)
{
	return MIN(usage->limit_bytes ?: usage->high_bytes,
		   usage->high_bytes ?: usage->limit_bytes);
}
