/* What the pressure view and the findings share: the cgroups, and the time spent waiting. */
#pragma once

#include "view/common/scene.h"

typedef ARRAY(const struct cgroup *) cgroup_list;

/* Those that targets have been in, the fullest first. The caller frees the array. */
cgroup_list shortage_list_cgroups(const struct scene *scene);
/* The largest that is shared memory, or that is cached; NULL if none is known. */
const struct cgroup_file_event *shortage_largest_file(const struct cgroup *cgroup,
						      bool is_shared_memory);

/* What Kubernetes calls the working set, and evicts by. */
static inline uint64_t shortage_evictable_by(const struct cgroup_event *usage)
{
	return saturating_subtract(usage->charge_bytes, usage->idle_cache_bytes);
}

struct waits {
	uint64_t total_ns, ns[WAIT_CAUSES];
};

struct waits shortage_sum_waits(const struct scene *scene);
