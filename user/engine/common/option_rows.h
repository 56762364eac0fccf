/*
 * Every option, in the order of --help-all and the manual. struct options takes its fields from
 * these rows, and the command line its table.
 *
 * OPTION(name, letter, what --help calls the value, field, reader, who takes it, help)
 *
 * The field is OWN(type, name), or PART(name) if it is declared elsewhere. The readers are in
 * cli/options/. A BRIEF option is listed by --help too. Any .choices are listed after the help.
 */
/* clang-format off */

SECTION("What to watch")
OPTION("pid", 'p', "PID,...", OWN(struct id_list, pids), read_tasks,
       FOR_CAPTURE | FOR_SNAPSHOT | BRIEF, "these running processes, with all their threads")
OPTION("follow", 'f', NULL, OWN(bool, follow), read_flag, FOR_CAPTURE | FOR_SNAPSHOT,
       "also their new children")
OPTION("tree", 0, NULL, OWN(bool, tree), read_flag, FOR_CAPTURE | FOR_SNAPSHOT | BRIEF,
       "also their descendants, old and new")
OPTION("cgroup", 0, "PATH", OWN(const char *, cgroup), read_text,
       FOR_CAPTURE | FOR_SNAPSHOT | BRIEF, "the processes of a cgroup, as they come and go")
OPTION("all", 0, NULL, OWN(bool, all), read_flag, FOR_CAPTURE | FOR_SNAPSHOT,
       "every process but vmbpf itself")
OPTION("compat", 0, NULL, OWN(bool, compat), read_flag, FOR_CAPTURE,
       "trace 32-bit calls by 64-bit processes too (always on)")
OPTION("duration", 'd', "TIME", OWN(uint64_t, duration_ns), read_time, FOR_CAPTURE | BRIEF,
       "stop after this long: 30, 500ms, 5m")
OPTION("output", 'o', "FILE", OWN(const char *, log_path), read_text,
       FOR_CAPTURE | FOR_SNAPSHOT | BRIEF, "record a log for replay; - is standard output")
OPTION("light", 0, NULL, OWN(bool, light), read_flag, FOR_CAPTURE | BRIEF,
       "cheap enough to leave on: no hook on system calls")
OPTION("heap", 0, NULL, OWN(bool, heap), read_flag, FOR_CAPTURE | BRIEF,
       "follow malloc and free: a leak, or fragmentation?")
OPTION("heap-for", 0, "TIME", OWN(uint64_t, heap_ns), read_time, FOR_CAPTURE,
       "the same, and take its probes off after this long")
OPTION("working-set", 0, "TIME", OWN(uint64_t, period_ns), read_period, FOR_CAPTURE,
       "measure which pages are touched in each window of this length")
OPTION("snapshot", 0, NULL, OWN(bool, snapshot), read_flag, FOR_CAPTURE | FOR_SNAPSHOT,
       "end the trace with a snapshot of who shares which pages")
OPTION("events", 0, "LIST", OWN(uint32_t, sources), read_sources, FOR_CAPTURE,
       "what to capture (default: the first four):", .choices = source_names)
OPTION("stacks", 0, "MODE", OWN(enum stack_mode, stacks), read_stack_mode, FOR_CAPTURE,
       "stacks to take (default sampled):", .choices = stack_mode_names)
OPTION("debuginfod", 0, NULL, OWN(bool, debuginfod), read_flag, FOR_CAPTURE,
       "fetch debug files from the servers in DEBUGINFOD_URLS")
OPTION("probe", 0, "FUNC,...", OWN(struct probe_request, functions), read_probes, FOR_CAPTURE,
       "time these functions: a name or glob, FILE:FUNC or kernel:FUNC")
OPTION("probe-wait", 0, NULL, PART(functions.hold_everybody), read_flag, FOR_CAPTURE,
       "stop new children briefly, so that no call comes before its probe")
OPTION("buffer", 0, "SIZE", OWN(uint64_t, buffer_bytes), read_buffer_size, FOR_CAPTURE,
       "the size of the ring; raise it if events are lost (default 16M)")
OPTION("user", 0, "USER", OWN(const char *, user), read_text, FOR_CAPTURE,
       "run the command as USER or USER:GROUP, by name or number")
OPTION("rotate", 0, "SIZE", PART(recorder.rotate_bytes), read_log_size, FOR_CAPTURE,
       "cut the log into numbered files of this size")
OPTION("keep", 0, "TIME", PART(recorder.keep_ns), read_kept_time, FOR_CAPTURE,
       "flight recorder: hold this much of the log in memory, and write it on SIGUSR1 or an "
       "OOM kill")
OPTION("keep-size", 0, "SIZE", PART(recorder.keep_bytes), read_log_size, FOR_CAPTURE,
       "flight recorder: hold at most this much (default 64M)")
OPTION("dump-rss", 0, "SIZE", PART(recorder.rss_bytes), read_log_size, FOR_CAPTURE,
       "flight recorder: also write when a target's RSS reaches this")
OPTION("max-files", 0, "N", OWN(uint64_t, max_files), read_file_count, FOR_CAPTURE,
       "delete all but the latest N numbered logs, earlier runs' too")

SECTION("What to print")
OPTION("interval", 'i', "TIME", OWN(struct optional_time, interval), read_interval,
       FOR_TRACE | FOR_REPLAY | FOR_TOP, "time between summaries (default 1s); 0 for none")
OPTION("view", 0, "LIST", OWN(struct view_list, final_views), read_views, FOR_VIEWS | BRIEF,
       "views to print at the end")
OPTION("live", 0, "LIST", OWN(struct view_list, live_views), read_views, FOR_TRACE | FOR_REPLAY,
       "views to print each interval (default summary), or none")
OPTION("delta", 0, NULL, OWN(bool, delta), read_flag, FOR_VIEWS,
       "make the live views count their own interval alone")
OPTION("format", 0, "NAME", OWN(const struct format *, format), read_format,
       FOR_REPORTS | FOR_DOCTOR, "how to print (default text):", .choices = format_names)
OPTION("json", 0, NULL, PART(format), read_json, FOR_REPORTS | FOR_DOCTOR | BRIEF,
       "print one JSON object for each table")
OPTION("table", 0, "NAME", OWN(const char *, table), read_text, FOR_REPORTS,
       "the table that csv holds (default: the first view's first)")
OPTION("weight", 0, "NAME", OWN(const struct weight *, weight), read_weight, FOR_REPORTS,
       "what folded and pprof measure:", .choices = weight_names)
OPTION("report", 0, "FILE", OWN(const char *, report_path), read_text, FOR_REPORTS | FOR_DOCTOR,
       "write the report here, apart from a command's own output")
OPTION("prom", 0, "FILE", OWN(const char *, prom_path), read_text, FOR_CAPTURE,
       "also rewrite this file of Prometheus metrics each interval")
OPTION("top", 0, "N", OWN(size_t, top), read_top, FOR_REPORTS,
       "rows per table, or all (default: a screenful in text)")
OPTION("count", 0, "all", OWN(bool, count_all), read_count_all, FOR_REPORTS,
       "count libraries and guards in the page statistics too")
OPTION("strict", 0, NULL, OWN(bool, strict), read_flag, FOR_REPORTS,
       "exit with 3 if any event was lost, or a log or run is incomplete")
OPTION("tlb-entries", 0, "N", OWN(uint32_t, tlb_entries), read_tlb_entries, FOR_REPORTS,
       "show how much a TLB of this size would reach")
OPTION("detail", 0, "LEVEL", OWN(enum detail, detail), read_detail, FOR_REPORTS,
       "how far a snapshot goes into sections and symbols:", .choices = detail_names)
OPTION("no-cmdline", 0, NULL, OWN(bool, no_cmdline), read_flag, FOR_REPORTS | FOR_TOP,
       "keep command lines out of summaries, snapshots and logs")
OPTION("per-cpu", 0, NULL, PART(calls.per_cpu), read_flag, FOR_VIEWS,
       "in the calls view, add the statistics of each CPU")
OPTION("reference", 0, "FUNC", PART(calls.reference), read_text, FOR_VIEWS,
       "in the calls view, compare the other functions with this one")

SECTION("Replay")
OPTION("at", 0, "T", OWN(struct moment, at), read_moment,
       FOR_REPLAY | FOR_DIFF | FOR_TOP_FILE | BRIEF,
       "replay up to T: 2.5, @MONOTONIC_NS or peak-rss")
OPTION("from", 0, "T", OWN(struct moment, from), read_moment, FOR_REPLAY | FOR_DIFF,
       "count activity from T on")
OPTION("to", 0, "T", OWN(struct moment, to), read_moment, FOR_REPLAY | FOR_DIFF,
       "count activity up to T. The peaks are", .choices = peak_names)
OPTION("kallsyms", 0, "FILE", OWN(const char *, kallsyms_path), read_text, FOR_REPLAY | FOR_DIFF,
       "a copy of /proc/kallsyms, to name the bare addresses in ftrace text")

SECTION("Which activity to count")
OPTION("tid", 0, "TID,...", OWN(struct id_list, tids), read_tasks, FOR_REPORTS | FOR_TOP,
       "only these threads")
OPTION("comm", 0, "GLOB", PART(filter.comm), read_text, FOR_REPORTS | FOR_TOP,
       "only processes with such a name")
OPTION("cpu", 0, "LIST", OWN(struct id_list, cpus), read_cpus, FOR_REPORTS | FOR_TOP,
       "only these CPUs: 0,4-7")
OPTION("file", 0, "GLOB", PART(filter.file), read_text, FOR_REPORTS | FOR_TOP,
       "only files with such a path or last component")
OPTION("process", 0, "PID,...", OWN(struct id_list, shown_pids), read_tasks, FOR_REPORTS | FOR_TOP,
       "in the sharing view, only these processes")
OPTION("section", 0, "GLOB", OWN(const char *, section), read_text, FOR_REPORTS | FOR_TOP,
       "in the sharing view, only such ELF sections and their symbols")
OPTION("kind", 0, "LIST", PART(filter.kinds), read_kinds, FOR_REPORTS | FOR_TOP,
       "in the events view, only:", .choices = kind_names)
OPTION("address", 0, "RANGE", PART(filter.address), read_addresses, FOR_REPORTS | FOR_TOP,
       "only these addresses, in hex: ADDRESS, START-END or START+SIZE")
OPTION("min-latency", 0, "TIME", PART(filter.latency_ns), read_min_time, FOR_REPORTS | FOR_TOP,
       "only operations that took at least this long")
OPTION("max-latency", 0, "TIME", PART(filter.latency_ns), read_max_time, FOR_REPORTS | FOR_TOP,
       "only operations that took at most this long")
OPTION("min-size", 0, "SIZE", PART(filter.bytes), read_min_size, FOR_REPORTS | FOR_TOP,
       "only operations on at least this many bytes")
OPTION("max-size", 0, "SIZE", PART(filter.bytes), read_max_size, FOR_REPORTS | FOR_TOP,
       "only operations on at most this many bytes")
OPTION("function", 0, "GLOB,...", PART(calls.functions), read_patterns, FOR_REPORTS | FOR_TOP,
       "only these functions, and in the call tree what they call")
OPTION("tag", 0, "KEY=VALUE", PART(calls.tags), read_tag_condition, FOR_REPORTS | FOR_TOP,
       "only function calls with this tag")
OPTION("preempt", 0, "GLOB,...", PART(calls.preemption_roots), read_patterns, FOR_REPORTS | FOR_TOP,
       "functions whose time is not their caller's (default: interrupt entries), or none")
OPTION("capacity", 0, "CPU=N,...", PART(calls.capacity), read_capacities, FOR_REPORTS | FOR_TOP,
       "scale a CPU's function times by N/1024; off scales none")

SECTION("Budgets")
OPTION("fail-if", 0, "CONDITION", OWN(struct thresholds, thresholds), read_thresholds, FOR_REPORTS,
       "exit with 3 if, say, 'peak_rss>500M' or, in a diff, 'peak_real>+10%'. The metrics are", .choices = metric_name)

SECTION("Help")
OPTION("help", 'h', NULL, OWN(bool, help), read_flag, FOR_ALL,
       "show the main options")
OPTION("help-all", 0, NULL, OWN(bool, help_all), read_flag, FOR_ALL,
       "show every option, and what each view is for")
OPTION("generate", 0, "NAME", OWN(const char *, generated), read_generated, FOR_ALL,
       "print the manual, or a shell's completion:", .choices = generated_names)
OPTION("version", 'V', NULL, OWN(bool, version), read_flag, FOR_ALL,
       "show the version")
