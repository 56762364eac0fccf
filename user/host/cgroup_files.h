/* What the cgroup filesystems say, in version 1 and version 2. */
#pragma once

#include <limits.h>

#include "base/array.h"
#include "base/error.h"
#include "event/pressure.h"
#include "event/task.h"

/* Where a hierarchy is mounted. */
struct cgroup_mount {
	char *directory; /* NULL if it is not */
	char *root;      /* the cgroup at that directory */
};

struct cgroup_mounts {
	struct cgroup_mount memory, unified; /* version 1's memory controller, and version 2 */
};

typedef ARRAY(uint32_t) pid_list;

void cgroup_mounts_find(struct cgroup_mounts *mounts);
void cgroup_mounts_clear(struct cgroup_mounts *mounts);

/* The cgroup that @pid is in, of version 1's memory controller or else version 2; to be freed. */
char *cgroup_holding(uint32_t pid);
/* The cgroup that @pid's memory is charged to, or NULL. The caller frees it. */
char *cgroup_of_process(const struct cgroup_mounts *mounts, uint32_t pid);
/* Fills in the figures for @usage->path. False if they cannot be read. */
bool cgroup_read_usage(const struct cgroup_mounts *mounts, struct cgroup_event *usage);
/* The same, with 0 for those that cannot be read. */
void cgroup_read_pressure(const struct cgroup_mounts *mounts, struct cgroup_pressure_event *sums);
/* The nearest from @path upwards that has ever run out at its own limit, to be freed; or NULL. */
char *cgroup_out_of_memory(const struct cgroup_mounts *mounts, const char *path);

/* Opens a cgroup by its directory, or by its path as /proc/PID/cgroup gives it. */
int cgroup_open(const struct cgroup_mounts *mounts, const char *path, struct error *error);
bool cgroup_exists(int directory);
/* On the device where it has done most of each. False without the controller. */
bool cgroup_read_io(int directory, uint64_t *read_bytes, uint64_t *write_bytes);
/* Adds the processes in the cgroup and in those under it, each once. */
void cgroup_list_processes(int directory, pid_list *pids);
