/* The cgroups that the targets are in, with what each is charged. */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "event/pressure.h"
#include "event/task.h"

/* Beyond this many, the half that has gone longest without a change is forgotten. */
#define CGROUPS_MAX 4096

#define CGROUP_HISTORY_MAX 64

struct cgroup_moment {
	uint64_t time_ns;
	uint64_t targets_bytes; /* resident in all targets, each page once */
	struct cgroup_event usage;
};

struct cgroup {
	struct cgroup_event usage;
	uint64_t peak_bytes; /* of the charges seen since counting started */
	uint64_t updated;    /* the number of its latest update */
	bool has_pressure;
	struct cgroup_pressure_event pressure, pressure_at_start; /* when counting started */
	ARRAY(struct cgroup_file_event) files;
	ARRAY(struct cgroup_moment) history; /* evenly thinned; the last is the present */
	uint64_t history_step_ns;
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
void cgroup_table_update(struct cgroup_table *table, struct cgroup_moment moment);
/* These two ignore a cgroup that has had no update. */
void cgroup_table_update_pressure(struct cgroup_table *table,
				  const struct cgroup_pressure_event *sums);
void cgroup_table_add_file(struct cgroup_table *table, const struct cgroup_file_event *file);
void cgroup_table_reset_activity(struct cgroup_table *table);

/* Since counting started. */
struct cgroup_pressure_event cgroup_pressure(const struct cgroup *cgroup);
/* The lower of memory.max and memory.high; 0 for neither. */
uint64_t cgroup_nearest_limit(const struct cgroup_event *usage);
