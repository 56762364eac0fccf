/* The cgroups that the targets are in, with what each is charged. */
#pragma once

#include "base/id_map.h"
#include "event/task.h"

/* Beyond this many, the half that has gone longest without a change is forgotten. */
#define CGROUPS_MAX 4096

struct cgroup {
	struct cgroup_event usage;
	uint64_t peak_bytes; /* of the charges seen since counting started */
	uint64_t updated;    /* the number of its latest update */
	char path[];
};

struct cgroup_table {
	struct id_map by_key;
	uint64_t updates;
};

/* What a process keeps of its cgroup's path; 0 for none. */
static inline uint64_t cgroup_key(const char *path)
{
	return path[0] ? hash_text(path) | 1 : 0;
}

static inline const struct cgroup *cgroup_table_find(const struct cgroup_table *table, uint64_t key)
{
	return key ? id_map_get(&table->by_key, key) : NULL;
}

void cgroup_table_deinit(struct cgroup_table *table);
void cgroup_table_update(struct cgroup_table *table, const struct cgroup_event *usage);
void cgroup_table_reset_activity(struct cgroup_table *table);
