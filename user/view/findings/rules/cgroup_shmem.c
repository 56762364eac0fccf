/* Shared memory and tmpfs take half of a cgroup's limit, or more. */
#include "view/findings/culprit.h"

void cgroup_shmem_rule(struct inquiry *inquiry)
{
	ARRAY_FOR_EACH(cgroup, &inquiry->cgroups) {
		const struct cgroup_event *usage = &(*cgroup)->usage;
		const struct cgroup_file_event *file = shortage_largest_file(*cgroup, true);
		uint64_t limit = cgroup_nearest_limit(usage);

		if (!limit || usage->shared_bytes < limit / 2)
			continue;

		struct finding *finding = finding_add(
			inquiry,
			(struct finding){ "cgroup_shmem", URGENCY_DIAGNOSED,
					  .bytes = usage->shared_bytes, .view = "pressure",
					  .table = "cgroup_files" },
			"Shared memory and tmpfs (shmem) take %s of the %s limit of cgroup %s",
			units_bytes(usage->shared_bytes).text, units_bytes(limit).text,
			usage->path);

		if (file)
			finding_append(finding, "; %s is %s", units_bytes(file->bytes).text,
				       file->name);
		finding_append(
			finding,
			". It stays until it is deleted, and only swap can make it give way.");
		return;
	}
}
