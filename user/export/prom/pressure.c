#include "export/prom/pressure.h"

#include "base/row.h"
#include "event/names.h"
#include "view/common/tables.h"

static const struct {
	struct prom_family family;
	const char *key;
} metrics[] = {
	{ { "cgroup_charge_bytes", "Memory charged to the cgroup.", false }, "current_bytes" },
	{ { "cgroup_limit_bytes", "The nearest memory.max or memory.high.", false },
	  "limit_bytes" },
	{ { "cgroup_working_set_bytes", "The charge less idle cache.", false },
	  "working_set_bytes" },
	{ { "cgroup_anon_bytes", "Anonymous memory in the charge.", false }, "anon_bytes" },
	{ { "cgroup_cache_bytes", "File cache in the charge.", false }, "file_bytes" },
	{ { "cgroup_shmem_bytes", "Shared memory and tmpfs in the charge.", false },
	  "shmem_bytes" },
	{ { "cgroup_swap_bytes", "What the cgroup has in swap.", false }, "swap_bytes" },
	{ { "cgroup_pressure_seconds_total", "Time in which some thread waited for memory.", true },
	  "stalled_ns" },
	{ { "cgroup_throttles_total", "Times that it was over memory.high.", false }, "throttles" },
	{ { "cgroup_oom_kills_total", "Processes in it that the OOM killer ended.", false },
	  "oom_kills" },
};

static const struct prom_family waited = { "memory_wait_seconds_total",
					   "Time that the targets' threads waited for memory.",
					   true };

static void write_waits(struct prom_writer *writer, const struct table *stalls)
{
	for (enum wait_cause cause = 0; stalls && table_row_count(stalls) && cause < WAIT_CAUSES;
	     cause++) {
		uint64_t total_ns = 0;

		TABLE_FOR_EACH_ROW(row, stalls)
			total_ns += row_says(row, "cause", wait_cause_name(cause))
					    ? row_number(row, "total_ns")
					    : 0;
		prom_write(writer, &waited, PROM_LABELS({ "cause", wait_cause_name(cause) }),
			   total_ns);
	}
}

void prom_pressure_write(struct numbering *cgroups, struct prom_writer *writer,
			 const struct report *report, size_t limit)
{
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		TABLE_FOR_EACH_ROW(row, report_table(report, &cgroup_memory_table)) {
			size_t number = prom_admit(cgroups, row_text(row, "path"), limit);
			const char *path = cgroups->texts.items[number];

			if (row_knows(row, metrics[i].key) && strcmp(path, PROM_OTHERS) != 0)
				prom_write(writer, &metrics[i].family,
					   PROM_LABELS({ "cgroup", path }),
					   row_number(row, metrics[i].key));
		}
	write_waits(writer, report_table(report, &reclaim_stalls_table));
}
