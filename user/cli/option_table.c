#include "cli/option_table.h"

#include <assert.h>

#define INTO(reader, member) reader, offsetof(struct options, member)
#define BRIEF true
#define FULL false

const struct option_spec option_table[] = {
	{ GROUP_CAPTURE, 'p', BRIEF, "pid", "PID,...", INTO(read_tasks, pids),
	  "trace these running processes, with all their threads", NULL },
	{ GROUP_CAPTURE, 'f', BRIEF, "follow", NULL, INTO(read_flag, follow),
	  "also trace their new children", NULL },
	{ GROUP_CAPTURE, 'd', BRIEF, "duration", "TIME", INTO(read_time, duration_ns),
	  "stop after this long: 30, 500ms, 5m", NULL },
	{ GROUP_CAPTURE, 'o', BRIEF, "output", "FILE", INTO(read_text, log_path),
	  "record a log for replay; - is standard output", NULL },
	{ GROUP_CAPTURE, 0, FULL, "events", "LIST", INTO(read_sources, sources),
	  "what to capture (default: the first four):", source_names },
	{ GROUP_CAPTURE, 0, FULL, "stacks", "MODE", INTO(read_stack_mode, stacks),
	  "stacks to take (default sampled):", stack_mode_names },
	{ GROUP_CAPTURE, 0, FULL, "buffer", "SIZE", INTO(read_buffer_size, buffer_bytes),
	  "the size of the ring; raise it if events are lost (default 16M)", NULL },

	{ GROUP_REPORT, 'i', BRIEF, "interval", "TIME", INTO(read_interval, interval),
	  "time between summaries (default 1s); 0 for none", NULL },
	{ GROUP_REPORT, 0, BRIEF, "view", "LIST", INTO(read_views, final_views),
	  "views to print at the end", NULL },
	{ GROUP_REPORT, 0, FULL, "live", "LIST", INTO(read_views, live_views),
	  "views to print each interval (default summary), or none", NULL },
	{ GROUP_REPORT, 0, FULL, "delta", NULL, INTO(read_flag, delta),
	  "make those count their own interval alone", NULL },
	{ GROUP_REPORT, 0, FULL, "format", "NAME", INTO(read_format, format),
	  "how to print (default text):", format_names },
	{ GROUP_REPORT, 0, BRIEF, "json", NULL, INTO(read_json, format),
	  "print one JSON object for each table", NULL },
	{ GROUP_REPORT, 0, FULL, "report", "FILE", INTO(read_text, report_path),
	  "write the report here, apart from a command's own output", NULL },
	{ GROUP_REPORT, 0, BRIEF, "top", "N", INTO(read_top, top),
	  "rows per table, or all (default: a screenful in text)", NULL },
	{ GROUP_REPORT, 0, FULL, "count", "all", INTO(read_count_all, count_all),
	  "count libraries and guards in the page statistics too", NULL },
	{ GROUP_REPORT, 0, FULL, "tlb-entries", "N", INTO(read_tlb_entries, tlb_entries),
	  "show how much a TLB of this size would reach", NULL },

	{ GROUP_WINDOW, 0, BRIEF, "at", "T", INTO(read_moment, at),
	  "replay up to T: 2.5, @MONOTONIC_NS or peak-rss", NULL },
	{ GROUP_WINDOW, 0, FULL, "from", "T", INTO(read_moment, from), "count activity from T on",
	  NULL },
	{ GROUP_WINDOW, 0, FULL, "to", "T", INTO(read_moment, to),
	  "count activity up to T. The peaks are", peak_names },

	{ GROUP_FILTER, 0, FULL, "tid", "TID,...", INTO(read_tasks, tids), "only these threads",
	  NULL },
	{ GROUP_FILTER, 0, FULL, "comm", "GLOB", INTO(read_text, filter.comm),
	  "only processes with such a name", NULL },
	{ GROUP_FILTER, 0, FULL, "cpu", "LIST", INTO(read_cpus, cpus), "only these CPUs: 0,4-7",
	  NULL },
	{ GROUP_FILTER, 0, FULL, "file", "GLOB", INTO(read_text, filter.file),
	  "only files with such a path or last component", NULL },
	{ GROUP_FILTER, 0, FULL, "kind", "LIST", INTO(read_kinds, filter.kinds),
	  "in the events view, only:", kind_names },
	{ GROUP_FILTER, 0, FULL, "address", "RANGE", INTO(read_addresses, filter.address),
	  "only these addresses, in hex: ADDRESS, START-END or START+SIZE", NULL },
	{ GROUP_FILTER, 0, FULL, "min-latency", "TIME", INTO(read_min_time, filter.latency_ns),
	  "only operations that took at least this long", NULL },
	{ GROUP_FILTER, 0, FULL, "max-latency", "TIME", INTO(read_max_time, filter.latency_ns),
	  "only operations that took at most this long", NULL },
	{ GROUP_FILTER, 0, FULL, "min-size", "SIZE", INTO(read_min_size, filter.bytes),
	  "only operations on at least this many bytes", NULL },
	{ GROUP_FILTER, 0, FULL, "max-size", "SIZE", INTO(read_max_size, filter.bytes),
	  "only operations on at most this many bytes", NULL },

	{ GROUP_HELP, 'h', FULL, "help", NULL, INTO(read_flag, help), "show the main options",
	  NULL },
	{ GROUP_HELP, 0, BRIEF, "help-all", NULL, INTO(read_flag, help_all),
	  "show every option, and what each view is for", NULL },
	{ GROUP_HELP, 'V', FULL, "version", NULL, INTO(read_flag, version), "show the version",
	  NULL },
	{ 0 },
};

static_assert(ARRAY_SIZE(option_table) <= 64, "options.given has a bit for each option");
