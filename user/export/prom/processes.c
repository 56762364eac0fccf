#include "export/prom/processes.h"

#include "base/row.h"
#include "view/common/tables.h"

struct metric {
	struct prom_family family;
	const char *key;
	bool is_maximum; /* as opposed to a sum */
};

#define METRIC(name, key, help) { { name, help, false }, key, false }

static const struct metric gauges[] = {
	METRIC("processes", "processes", "Traced processes that are alive."),
	METRIC("resident_bytes", "rss_bytes", "Resident memory, summed over the processes."),
	METRIC("virtual_bytes", "vm_bytes", "Mapped address space."),
	METRIC("hugetlb_bytes", "hugetlb_bytes", "Memory in hugetlb pages, which is not resident."),
	METRIC("vmas", "vmas", "Mappings."),
	{ { "vmas_max", "Mappings of the process that has the most.", false }, "vmas", true },
	METRIC("translation_entries", "entries_in_use", "Page-table entries in use."),
};

static const struct metric counters[] = {
	METRIC("minor_faults_total", "minor_faults", "Page faults that needed no I/O."),
	METRIC("major_faults_total", "major_faults", "Page faults that waited for I/O."),
	METRIC("block_read_bytes_total", "block_read_bytes", "Read from disks."),
	METRIC("block_write_bytes_total", "block_write_bytes", "Written to disks, with writeback."),
	METRIC("file_read_bytes_total", "file_read_bytes", "Read from files by system calls."),
	METRIC("file_write_bytes_total", "file_write_bytes", "Written to files by system calls."),
	METRIC("net_read_bytes_total", "net_read_bytes", "Read from sockets."),
	METRIC("net_write_bytes_total", "net_write_bytes", "Written to sockets."),
};

struct counts {
	uint64_t of[ARRAY_SIZE(counters)];
};

struct prom_group {
	uint64_t gauges[ARRAY_SIZE(gauges)];
	struct counts counts;
};

void prom_processes_clear(struct prom_processes *processes)
{
	numbering_clear(&processes->names);
	ARRAY_FREE(&processes->groups);
	id_map_clear(&processes->counted, free);
}

static struct prom_group *group_named(struct prom_processes *processes, const char *name,
				      size_t limit)
{
	size_t number = prom_admit(&processes->names, name, limit);

	if (number == processes->groups.count)
		ARRAY_PUSH(&processes->groups, (struct prom_group){ 0 });
	return &processes->groups.items[number];
}

static void add_sizes(struct prom_group *group, struct row row)
{
	for (size_t i = 0; i < ARRAY_SIZE(gauges); i++) {
		uint64_t value = row_number(row, gauges[i].key);
		uint64_t *gauge = &group->gauges[i];

		if (row_number(row, "exited") && strcmp(gauges[i].key, "processes") == 0)
			continue;
		*gauge = gauges[i].is_maximum ? MAX(*gauge, value) : *gauge + value;
	}
}

/* What the process has counted since the previous report goes to the name that it has now. */
static void add_counts(struct prom_group *group, struct row row, const struct id_map *before,
		       struct id_map *now)
{
	uint64_t pid = row_number(row, "pid");
	const struct counts *previous = id_map_get(before, pid);
	struct counts *sum = id_map_get(now, pid);

	if (!sum) {
		sum = NEW(struct counts);
		id_map_put(now, pid, sum);
	}
	/* A pid that has been used again has several rows. */
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		uint64_t counted = MAX(sum->of[i], previous ? previous->of[i] : 0);

		sum->of[i] += row_number(row, counters[i].key);
		group->counts.of[i] += MAX(sum->of[i], counted) - counted;
	}
}

/* Processes that came and went unseen leave a gap to the total. */
static void add_remainder(struct prom_processes *processes, struct row total)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		uint64_t remainder = row_number(total, counters[i].key);

		ARRAY_FOR_EACH(group, &processes->groups)
			remainder -= MIN(remainder, group->counts.of[i]);
		if (remainder)
			group_named(processes, PROM_OTHERS, 0)->counts.of[i] += remainder;
	}
}

static bool is_alive(struct row row)
{
	return row_knows(row, "pid") && !row_number(row, "exited");
}

static void take_summary(struct prom_processes *processes, const struct table *summary,
			 size_t limit, bool ended)
{
	struct id_map counted = { 0 };
	bool shows_exited = ended;

	ARRAY_FOR_EACH(group, &processes->groups)
		memset(group->gauges, 0, sizeof(group->gauges));
	TABLE_FOR_EACH_ROW(row, summary)
		shows_exited &= !is_alive(row);
	TABLE_FOR_EACH_ROW(row, summary) {
		if (row_says(row, "comm", PROM_OTHERS) && !row_knows(row, "pid"))
			continue;

		struct prom_group *group = group_named(processes, row_text(row, "comm"), limit);

		if (shows_exited || !row_number(row, "exited"))
			add_sizes(group, row);
		add_counts(group, row, &processes->counted, &counted);
	}
	id_map_clear(&processes->counted, free);
	processes->counted = counted;
}

void prom_processes_write(struct prom_processes *processes, struct prom_writer *writer,
			  const struct report *report, size_t limit, bool ended)
{
	TABLE_FOR_EACH_ROW(total, report_table(report, &summary_total_table)) {
		take_summary(processes, report_table(report, &summary_table), limit, ended);
		add_remainder(processes, total);

		const struct prom_group *groups = processes->groups.items;
		char *const *names = processes->names.texts.items;
		size_t count = processes->groups.count;

		for (size_t i = 0; i < ARRAY_SIZE(gauges); i++)
			for (size_t n = 0; n < count && row_knows(total, gauges[i].key); n++)
				prom_write(writer, &gauges[i].family,
					   PROM_LABELS({ "comm", names[n] }), groups[n].gauges[i]);
		for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
			for (size_t n = 0; n < count && row_knows(total, counters[i].key); n++)
				prom_write(writer, &counters[i].family,
					   PROM_LABELS({ "comm", names[n] }),
					   groups[n].counts.of[i]);
	}
}
