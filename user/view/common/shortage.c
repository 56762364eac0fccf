#include "view/common/shortage.h"

static double fullness(const struct cgroup *cgroup)
{
	uint64_t limit = cgroup_nearest_limit(&cgroup->usage);

	return limit ? (double)cgroup->usage.charge_bytes / (double)limit : 0;
}

static int fullest_first(const void *left, const void *right)
{
	const struct cgroup *a = *(const struct cgroup *const *)left;
	const struct cgroup *b = *(const struct cgroup *const *)right;

	return COMPARE(fullness(b), fullness(a)) ?: COMPARE(b->usage.charge_bytes, a->usage.charge_bytes) ?:
	       strcmp(a->path, b->path);
}

cgroup_list shortage_list_cgroups(const struct scene *scene)
{
	cgroup_list list = { 0 };

	ID_MAP_FOR_EACH(const struct cgroup, cgroup, &model_cgroups(scene->context->model)->by_key)
		ARRAY_PUSH(&list, cgroup);
	ARRAY_SORT(&list, fullest_first);
	return list;
}

const struct cgroup_file_event *shortage_largest_file(const struct cgroup *cgroup,
						      bool is_shared_memory)
{
	const struct cgroup_file_event *largest = NULL;

	if (!cgroup)
		return NULL;
	ARRAY_FOR_EACH(file, &cgroup->files)
		if (file->is_shared_memory == is_shared_memory &&
		    (!largest || file->bytes > largest->bytes))
			largest = file;
	return largest;
}

struct waits shortage_sum_waits(const struct scene *scene)
{
	struct waits waits = { 0 };

	ID_MAP_FOR_EACH(const struct tally_row, row, &scene->activity->waited.rows) {
		waits.ns[WAIT_GROUP_CAUSE(row->group)] += row->values.of[WAITED_NS];
		waits.total_ns += row->values.of[WAITED_NS];
	}
	return waits;
}
