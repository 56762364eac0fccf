/* A cgroup other than vmbpf's own is at four fifths of its limit, half of it cache, and at ease. */
#include "view/findings/culprit.h"

void cgroup_cache_rule(struct inquiry *inquiry)
{
	ARRAY_FOR_EACH(cgroup, &inquiry->cgroups) {
		const struct cgroup_event *usage = &(*cgroup)->usage;
		const struct cgroup_file_event *file = shortage_largest_file(*cgroup, false);
		uint64_t limit = cgroup_nearest_limit(usage);

		if (!limit || usage->holds_tracer || usage->charge_bytes < limit - limit / 5 ||
		    usage->cache_bytes < usage->charge_bytes / 2 ||
		    finding_of_kind(inquiry, "thrashing"))
			continue;

		struct finding *finding = finding_add(
			inquiry,
			(struct finding){ "cgroup_cache", URGENCY_ANSWER,
					  .bytes = usage->cache_bytes, .view = "pressure",
					  .table = "cgroup_memory" },
			"cgroup %s is at %s of its %s limit, but %s of that is file cache, which "
			"makes way when memory is needed",
			usage->path, units_bytes(usage->charge_bytes).text, units_bytes(limit).text,
			units_bytes(usage->cache_bytes).text);

		if (file)
			finding_append(finding, "; %s of that is from %s",
				       units_bytes(MIN(file->bytes, usage->cache_bytes)).text,
				       file->name);
		finding_append(finding, ".");
		if (usage->has_details)
			finding_append(finding, " Kubernetes counts %s.",
				       units_bytes(shortage_evictable_by(usage)).text);
		return;
	}
}
