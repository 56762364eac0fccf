#include "cli/option_table.h"

#include <assert.h>

#define INTO(reader, member) reader, offsetof(struct options, member)
#define BRIEF true
#define FULL false

const struct option_spec option_table[] = {
	{ GROUP_CAPTURE, 'p', "pid", "PID,...", INTO(read_tasks, pids), BRIEF,
	  "trace these running processes, with all their threads", NULL },
	{ GROUP_CAPTURE, 'f', "follow", NULL, INTO(read_flag, follow), BRIEF,
	  "also trace their new children", NULL },
	{ GROUP_CAPTURE, 'd', "duration", "TIME", INTO(read_time, duration_ns), BRIEF,
	  "stop after this long: 30, 500ms, 5m", NULL },
	{ GROUP_CAPTURE, 'o', "output", "FILE", INTO(read_text, log_path), BRIEF,
	  "record a log for replay; - is standard output", NULL },
	{ GROUP_CAPTURE, 0, "events", "LIST", INTO(read_sources, sources), FULL,
	  "what to capture; by default the first four of:", source_names },
	{ GROUP_CAPTURE, 0, "stacks", "MODE", INTO(read_stack_mode, stacks), FULL,
	  "which events get a stack; by default sampled:", stack_mode_names },
	{ GROUP_CAPTURE, 0, "buffer", "SIZE", INTO(read_buffer_size, buffer_bytes), FULL,
	  "the size of the ring; raise it if events are lost (default 16M)", NULL },

	{ GROUP_REPORT, 'i', "interval", "TIME", INTO(read_interval, interval), BRIEF,
	  "time between summaries (default 1s); 0 for none", NULL },
	{ GROUP_REPORT, 0, "view", "LIST", INTO(read_views, final_views), BRIEF,
	  "views to print at the end", NULL },
	{ GROUP_REPORT, 0, "live", "LIST", INTO(read_views, live_views), FULL,
	  "views to print each interval (default summary), or none", NULL },
	{ GROUP_REPORT, 0, "delta", NULL, INTO(read_flag, delta), FULL,
	  "make those count their own interval alone", NULL },
	{ GROUP_REPORT, 0, "format", "NAME", INTO(read_format, format), FULL,
	  "how to print; by default the first of:", format_names },
	{ GROUP_REPORT, 0, "json", NULL, INTO(read_json, format), BRIEF,
	  "print one JSON object for each table", NULL },
	{ GROUP_REPORT, 0, "report", "FILE", INTO(read_text, report_path), FULL,
	  "write the report here, apart from a command's own output", NULL },
	{ GROUP_REPORT, 0, "top", "N", INTO(read_top, top), BRIEF,
	  "rows per table, or all (default: a screenful in text)", NULL },
	{ GROUP_REPORT, 0, "count", "all", INTO(read_count_all, count_all), FULL,
	  "count libraries and guards in the page statistics too", NULL },
	{ GROUP_REPORT, 0, "tlb-entries", "N", INTO(read_tlb_entries, tlb_entries), FULL,
	  "show how much a TLB of this size would reach", NULL },

	{ GROUP_WINDOW, 0, "at", "T", INTO(read_moment, at), BRIEF,
	  "replay up to T: 2.5, @MONOTONIC_NS, peak-rss, peak-vm, peak-vmas", NULL },
	{ GROUP_WINDOW, 0, "from", "T", INTO(read_moment, from), FULL, "count activity from T on",
	  NULL },
	{ GROUP_WINDOW, 0, "to", "T", INTO(read_moment, to), FULL, "count activity up to T", NULL },

	{ GROUP_FILTER, 0, "tid", "TID,...", INTO(read_tasks, tids), FULL, "only these threads",
	  NULL },
	{ GROUP_FILTER, 0, "comm", "GLOB", INTO(read_text, filter.comm), FULL,
	  "only processes with such a name", NULL },
	{ GROUP_FILTER, 0, "cpu", "LIST", INTO(read_cpus, cpus), FULL, "only these CPUs: 0,4-7",
	  NULL },
	{ GROUP_FILTER, 0, "file", "GLOB", INTO(read_text, filter.file), FULL,
	  "only files with such a path or last component", NULL },
	{ GROUP_FILTER, 0, "kind", "LIST", INTO(read_kinds, filter.kinds), FULL,
	  "in the events view, only:", kind_names },
	{ GROUP_FILTER, 0, "address", "RANGE", INTO(read_addresses, filter.address), FULL,
	  "only these addresses, in hex: ADDRESS, START-END or START+SIZE", NULL },
	{ GROUP_FILTER, 0, "min-latency", "TIME", INTO(read_min_time, filter.latency_ns), FULL,
	  "only operations that took at least this long", NULL },
	{ GROUP_FILTER, 0, "max-latency", "TIME", INTO(read_max_time, filter.latency_ns), FULL,
	  "only operations that took at most this long", NULL },
	{ GROUP_FILTER, 0, "min-size", "SIZE", INTO(read_min_size, filter.bytes), FULL,
	  "only operations on at least this many bytes", NULL },
	{ GROUP_FILTER, 0, "max-size", "SIZE", INTO(read_max_size, filter.bytes), FULL,
	  "only operations on at most this many bytes", NULL },

	{ GROUP_HELP, 'h', "help", NULL, INTO(read_flag, help), FULL, "show the main options",
	  NULL },
	{ GROUP_HELP, 0, "help-all", NULL, INTO(read_flag, help_all), BRIEF,
	  "show every option, and what each view is for", NULL },
	{ GROUP_HELP, 'V', "version", NULL, INTO(read_flag, version), FULL, "show the version",
	  NULL },
	{ 0 },
};

static_assert(ARRAY_SIZE(option_table) <= 64, "options.given has a bit for each option");
