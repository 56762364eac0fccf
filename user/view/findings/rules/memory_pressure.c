/*
 * Threads waited for memory for 0.1 s and a tenth of the trace. Or a cgroup is thrashing: it has
 * read again, soon after losing them, pages that come to twice its limit.
 */
#include "view/common/totals.h"
#include "view/findings/culprit.h"

#define LEAST_NS (100 * NS_PER_MS)
#define NOTABLE_PART 10
#define THRASHING_TIMES 2

static const char *const activities[WAIT_CAUSES] = {
	[WAIT_DIRECT_RECLAIM] = "reclaiming for the whole machine",
	[WAIT_CGROUP_RECLAIM] = "reclaiming in their cgroup",
	[WAIT_MEMORY_HIGH] = "throttled by memory.high",
	[WAIT_COMPACTION] = "compacting memory",
	[WAIT_SWAP_IN] = "reading from swap",
	[WAIT_REFAULT] = "reading again what reclaim had taken",
	[WAIT_DIRTY_THROTTLING] = "throttled for dirtying pages faster than the disk writes them",
};

static bool is_thrashing(const struct scene *scene, const struct cgroup *cgroup)
{
	uint64_t limit = cgroup ? cgroup_nearest_limit(&cgroup->usage) : 0;

	return limit && !cgroup->usage.holds_tracer &&
	       cgroup_pressure(cgroup).refaults / THRASHING_TIMES >= limit / scene->page_size;
}

static void say_waits(const struct scene *scene, struct finding *finding, const struct waits *waits)
{
	tally_rows rows = tally_list(&scene->activity->waited, WAITED_NS);
	enum wait_cause worst = 0;

	for (enum wait_cause cause = 0; cause < WAIT_CAUSES; cause++)
		worst = waits->ns[cause] > waits->ns[worst] ? cause : worst;
	ARRAY_FOR_EACH(row, &rows)
		if (!finding->stack && WAIT_GROUP_CAUSE(row->group) == worst) {
			finding->pid = WAIT_GROUP_PID(row->group);
			finding->stack = row->stack;
		}
	finding_append(finding, "Threads waited %s for memory in a trace of %s, mostly %s, in %s.",
		       units_duration(waits->total_ns).text,
		       units_duration(totals_period_ns(scene)).text, activities[worst],
		       culprit_name(scene, finding->stack).text);
	ARRAY_FREE(&rows);
}

static void say_limit(struct finding *finding, const struct cgroup *cgroup)
{
	struct cgroup_pressure_event sums = cgroup_pressure(cgroup);

	if (sums.throttles)
		finding_append(finding, " cgroup %s went over its memory.high of %s %s times.",
			       cgroup->path, units_bytes(cgroup->usage.high_bytes).text,
			       units_count(sums.throttles).text);
	else if (sums.limit_hits)
		finding_append(finding, " cgroup %s hit its limit of %s %s times.", cgroup->path,
			       units_bytes(cgroup->usage.limit_bytes).text,
			       units_count(sums.limit_hits).text);
}

void memory_pressure_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	const struct cgroup *fullest = inquiry->cgroups.count ? *inquiry->cgroups.items : NULL;
	struct waits waits = shortage_sum_waits(scene);
	struct finding about = { "memory_pressure", URGENCY_DIAGNOSED, .view = "pressure",
				 .table = "reclaim_stalls" };

	if (is_thrashing(scene, fullest)) {
		about.kind = "thrashing";
		about.bytes = cgroup_pressure(fullest).refaults * scene->page_size;

		struct finding *finding = finding_add(
			inquiry, about,
			"cgroup %s is thrashing at its limit of %s: it read %s again that reclaim "
			"had just taken.%s",
			fullest->path, units_bytes(cgroup_nearest_limit(&fullest->usage)).text,
			units_bytes(about.bytes).text, waits.total_ns ? " " : "");

		if (waits.total_ns)
			say_waits(scene, finding, &waits);
	} else if (waits.total_ns >= MAX(LEAST_NS, totals_period_ns(scene) / NOTABLE_PART)) {
		struct finding *finding = finding_add(inquiry, about, "%s", "");

		say_waits(scene, finding, &waits);
		if (fullest)
			say_limit(finding, fullest);
	}
}
