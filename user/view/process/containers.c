#include "view/process/containers.h"

#include "base/cleanup.h"

/* More would bury the summary; JSON has them all. */
#define MAX_INNER_PIDS_NOTED 4

static const struct column columns[] = {
	{ "processes", "PROCESSES", COLUMN_COUNT }, { "rss_bytes", "RSS", COLUMN_BYTES },
	{ "charge_bytes", "CHARGE", COLUMN_BYTES }, { "peak_bytes", "PEAK", COLUMN_BYTES },
	{ "limit_bytes", "LIMIT", COLUMN_BYTES },   { "anonymous_bytes", "ANON", COLUMN_BYTES },
	{ "cache_bytes", "CACHE", COLUMN_BYTES },   { "shared_bytes", "SHMEM", COLUMN_BYTES },
	{ "other_bytes", "OTHER", COLUMN_BYTES },   { "holds_tracer", NULL, COLUMN_BOOL },
	{ "name", "CGROUP", COLUMN_PATH },
};

static const struct table_schema shown_schema = { "cgroups", "Cgroups", TABLE_COLUMNS(columns), 0 };
static const struct table_schema quiet_schema = { "cgroups", NULL, TABLE_COLUMNS(columns),
						  TABLE_NOT_IN_TEXT };

/* A cgroup, and the listed processes in it. */
struct tenancy {
	const struct cgroup *cgroup;
	uint64_t processes, rss_bytes;
};

typedef ARRAY(struct tenancy) tenancies;

const struct cgroup *containers_cgroup_of(const struct scene *scene, const struct process *process)
{
	return process ? cgroup_table_find(model_cgroups(scene->context->model),
					   process->cgroup_key)
		       : NULL;
}

static int compare_charges(const void *left, const void *right)
{
	const struct cgroup *a = ((const struct tenancy *)left)->cgroup;
	const struct cgroup *b = ((const struct tenancy *)right)->cgroup;

	return COMPARE(b->usage.charge_bytes, a->usage.charge_bytes) ?: strcmp(a->path, b->path);
}

static struct tenancy tenancy_of(const struct scene *scene, const struct process *process)
{
	/* What a child had before it exited is no longer in the charge. */
	bool present = !process->exited || process->pinned;
	bool counts = present && process_owns_space(process);

	return (struct tenancy){ containers_cgroup_of(scene, process), present,
				 counts ? process_footprint(process).sizes.rss_bytes : 0 };
}

static tenancies find_tenancies(const struct scene *scene)
{
	tenancies list = { 0 };
	size_t kept = 0;

	SCENE_FOR_EACH_PROCESS(process, scene)
		if (containers_cgroup_of(scene, process))
			ARRAY_PUSH(&list, tenancy_of(scene, process));
	ARRAY_SORT(&list, compare_charges);
	ARRAY_FOR_EACH(tenancy, &list) {
		if (kept && list.items[kept - 1].cgroup == tenancy->cgroup) {
			list.items[kept - 1].processes += tenancy->processes;
			list.items[kept - 1].rss_bytes += tenancy->rss_bytes;
		} else {
			list.items[kept++] = *tenancy;
		}
	}
	list.count = kept;
	return list;
}

/* The cgroup of the user's own session is of no interest, unless it is running out. */
static bool is_notable(const struct cgroup_event *usage)
{
	return !usage->holds_tracer ||
	       (usage->limit_bytes && usage->charge_bytes >= usage->limit_bytes / 2);
}

static double fullness(const struct tenancy *tenancy)
{
	const struct cgroup_event *usage = &tenancy->cgroup->usage;

	return usage->limit_bytes ? (double)usage->charge_bytes / (double)usage->limit_bytes : -1;
}

/* Of those that are notable; NULL if none is. */
static const struct tenancy *fullest_of(const tenancies *list)
{
	const struct tenancy *fullest = NULL;

	ARRAY_FOR_EACH(tenancy, list)
		if (is_notable(&tenancy->cgroup->usage) &&
		    (!fullest || fullness(tenancy) > fullness(fullest)))
			fullest = tenancy;
	return fullest;
}

static void add_row(const struct scene *scene, struct table *table, const struct tenancy *tenancy)
{
	const struct cgroup_event *usage = &tenancy->cgroup->usage;
	uint64_t named = usage->anonymous_bytes + usage->cache_bytes + usage->shared_bytes;

	TABLE_ROW(table, cell_uint(tenancy->processes), resident_cell(scene, tenancy->rss_bytes),
		  cell_uint(usage->charge_bytes), cell_uint(tenancy->cgroup->peak_bytes),
		  cell_if(usage->limit_bytes, cell_uint(usage->limit_bytes)),
		  cell_uint(usage->anonymous_bytes), cell_uint(usage->cache_bytes),
		  cell_uint(usage->shared_bytes),
		  cell_uint(saturating_subtract(usage->charge_bytes, named)),
		  cell_uint(usage->holds_tracer), cell_text(usage->path));
}

static void note_charge(struct table *table, const struct cgroup_event *usage)
{
	uint64_t nearest = cgroup_nearest_limit(usage);
	AUTO_FREE char *limit =
		nearest ? xasprintf(" of %s", units_bytes(nearest).text) : xstrdup("");

	table_add_note(table, "cgroup %s is charged %s%s, of which %s is reclaimable cache.",
		       usage->path, units_bytes(usage->charge_bytes).text, limit,
		       units_bytes(usage->cache_bytes).text);
}

static void note_inner_pids(const struct scene *scene, struct table *summary)
{
	size_t noted = 0;

	SCENE_FOR_EACH_PROCESS(process, scene)
		if (process->inner_pid && noted++ < MAX_INNER_PIDS_NOTED)
			table_add_note(summary, "Process %u is pid %u in its own namespace.",
				       process->pid, process->inner_pid);
}

void containers_describe(const struct scene *scene, struct table *summary)
{
	bool final = scene->context->final;
	tenancies list = find_tenancies(scene);
	const struct tenancy *fullest = fullest_of(&list);
	struct table *table =
		report_add_table(scene->report, final && fullest ? &shown_schema : &quiet_schema);

	if (fullest && (final || fullest->cgroup->usage.limit_bytes))
		note_charge(final ? table : summary, &fullest->cgroup->usage);
	ARRAY_FOR_EACH(tenancy, &list)
		add_row(scene, table, tenancy);
	if (final)
		note_inner_pids(scene, summary);
	ARRAY_FREE(&list);
}
