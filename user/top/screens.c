#include "top/screens.h"

#include "top/answers.h"

#define FIELDS(...) ((const struct field[]){ __VA_ARGS__ })
/* Room for a number such as "+1.23M", or for a short heading and the mark of the sorted column. */
#define NUMBER 7
/* clang-format off */
#define PID { "pid", "PID", 7 }
/* clang-format on */

static void add_io(const struct view_context *context, const struct focus *focus,
		   struct report *report)
{
	(void)focus;
	view_render(view_find("io"), context, report);
}

static const struct screen_kind frames = {
	.title = "Frames, innermost first",
	.table = "frames",
	.make = top_add_frames,
	.fields = FIELDS({ "depth", "#", 3 }, { "name", "FUNCTION (MODULE)", 0 }),
};

static const struct screen_kind stacks = {
	.title = "Stacks",
	.table = "creators",
	.make = top_add_creators,
	.fields = FIELDS(PID, { "resident", "RSS", NUMBER }, { "mapped", "MAPPED", NUMBER },
			 { "made_by", "MADE BY", 12 }, { "name", "STACK THAT MAPPED IT", 0 }),
	.sort = 1,
	.opens = &frames,
};

static const struct screen_kind mappings = {
	.title = "Mappings",
	.short_title = "Maps",
	.table = "mappings",
	.make = top_add_mappings,
	.fields = FIELDS(PID, { "start", "START", 12 }, { "size", "SIZE", 6 },
			 { "resident", "RSS", 6 }, { "faults", "FAULTS", NUMBER },
			 { "perms", "PERMS", 6 }, { "huge", "HUGE", 6 }, { "swapped", "SWAP", 6 },
			 { "major", "MAJOR", 6 }, { "name", "NAME", 0 }),
	.sort = 3,
	.opens = &stacks,
};

static const struct screen_kind processes = {
	.title = "Processes",
	.table = "summary",
	.fields = FIELDS(PID, { "rss_bytes", "RSS", 6 }, { "rss_change_bytes", "CHANGE", NUMBER },
			 { "vm_bytes", "VIRT", 6 }, { "vmas", "VMAS", 5 },
			 { "minor_faults_per_second", "FLT/s", 6 },
			 { "major_faults_per_second", "MAJ/s", 6 },
			 { "block_bytes_per_second", "DISK/s", NUMBER },
			 { "file_bytes_per_second", "FILE/s", NUMBER },
			 { "net_bytes_per_second", "NET/s", 6 }, { "peak_rss_bytes", "PEAK", 6 },
			 { "block_latency_ns", "LAT", 6 }, { "comm", "COMMAND", 0 }),
	.sort = 1,
	.opens = &mappings,
};

static const struct screen_kind faults = {
	.title = "Faults",
	.table = "faults",
	.make = top_add_faults,
	.fields = FIELDS({ "faults", "FAULTS", NUMBER }, { "added", "ADDED", NUMBER },
			 { "kind", "KIND", 13 }, { "name", "STACK THAT TOUCHED THE PAGE", 0 }),
	.opens = &frames,
};

static const struct screen_kind descriptors = {
	.title = "Files",
	.table = "io_descriptors",
	.make = add_io,
	.fields = FIELDS({ "fd", "FD", 5 }, { "read_bytes", "READ", NUMBER },
			 { "write_bytes", "WRITTEN", 8 }, { "calls", "CALLS", NUMBER },
			 { "call_ns", "TIME", NUMBER }, { "errors", "ERRORS", NUMBER },
			 { "closed_ns", "CLOSED", 8 }, { "name", "NAME", 0 }),
	.sort = 4,
};

static const struct screen_kind files = {
	.title = "Files",
	.table = "io_files",
	.make = add_io,
	.fields =
		FIELDS({ "read_bytes", "READ", NUMBER }, { "write_bytes", "WRITTEN", 8 },
		       { "calls", "CALLS", NUMBER }, { "call_ns", "TIME", NUMBER },
		       { "block_read_bytes", "DISK-RD", 8 }, { "block_write_bytes", "DISK-WR", 8 },
		       { "errors", "ERRORS", NUMBER }, { "name", "NAME", 0 }),
	.sort = 3,
	.of_process = &descriptors,
};

static const struct screen_kind disk_causes = {
	.title = "Disks",
	.table = "io_causes",
	.make = add_io,
	.fields = FIELDS({ "reason", "REASON", 10 }, { "read_bytes", "READ", NUMBER },
			 { "write_bytes", "WRITTEN", 8 }, { "requests", "REQUESTS", 9 },
			 { "mean_ns", "MEAN", NUMBER }, { "file", "FILE", 0 }),
	.sort = 3,
};

static const struct screen_kind disks = {
	.title = "Disks",
	.table = "io_disks",
	.make = add_io,
	.fields = FIELDS({ "read_requests", "READS", NUMBER }, { "read_bytes", "READ", NUMBER },
			 { "write_requests", "WRITES", NUMBER }, { "write_bytes", "WRITTEN", 8 },
			 { "mean_queue_ns", "QUEUE", NUMBER }, { "mean_ns", "MEAN", NUMBER },
			 { "p99_ns", "P99", NUMBER }, { "share", "SHARE", NUMBER },
			 { "errors", "ERRORS", NUMBER }, { "name", "DISK", 0 }),
	.sort = 3,
	.of_process = &disk_causes,
};

static const struct screen_kind findings = {
	.title = "Findings",
	.table = "finding_lines",
	.make = top_add_findings,
	.fields = FIELDS({ "line", "#", 3 }, { "name", "WHAT MATTERS MOST", 0 }),
	.opens = &frames,
};

static const struct screen_kind peak = {
	.title = "Peak",
	.table = "peak_holders",
	.make = top_add_peak,
	.fields = FIELDS({ "held", "HELD", NUMBER }, { "mapped", "MAPPED", NUMBER }, PID,
			 { "made_by", "MADE BY", 12 }, { "name", "STACK THAT MAPPED IT", 0 }),
	.opens = &frames,
};

static const struct screen_kind heap = {
	.title = "Heap",
	.table = "heap_keepers",
	.make = top_add_heap,
	.fields = FIELDS({ "live", "LIVE", NUMBER }, { "pinned", "PINNED", NUMBER },
			 { "trend", "TREND/s", 8 }, { "blocks", "BLOCKS", NUMBER }, PID,
			 { "name", "STACK THAT ALLOCATED THEM", 0 }),
	.opens = &frames,
};

const struct screen_kind *const numbered_screens[] = { &processes, &mappings, &stacks,
						       &faults,    &files,    &disks,
						       &findings,  &peak,     &heap };

void screens_make_all(const struct view_context *context, struct report *report)
{
	for (int number = 0; number < NUMBERED_SCREENS; number++) {
		const struct screen_kind *kind = numbered_screens[number];

		if (kind->make && !report_find_table(report, kind->table))
			kind->make(context, EVERY_FOCUS, report);
	}
}
