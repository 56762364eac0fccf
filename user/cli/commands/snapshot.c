#include "cli/commands/snapshot.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "cli/command.h"
#include "cli/options/option_table.h"
#include "host/cgroup_files.h"
#include "host/family.h"
#include "host/machine.h"
#include "host/procfs.h"
#include "model/parts.h"
#include "snapshot/scan.h"
#include "view/snapshot/views.h"

const char *detail_names(size_t index)
{
	static const char *const names[] = { [DETAIL_USUAL] = "usual",
					     [DETAIL_FILES] = "files",
					     [DETAIL_LARGE] = "large",
					     [DETAIL_ALL] = "all",
					     NULL };

	return names[index];
}

int read_detail(void *field, const char *text, struct error *error)
{
	int detail = choices_find(detail_names, "level", text, error);

	if (detail < 0)
		return -1;
	*(enum detail *)field = detail;
	return 0;
}

static bool drills_down(const struct options *options)
{
	return options->shown_pids.ids.count || options->section || options->filter.file ||
	       options->filter.comm;
}

const char *snapshot_default_views(const struct options *options)
{
	return drills_down(options) ? "sharing" : "sharing tree";
}

static bool shows_view(const struct options *options, const struct view *view)
{
	return !options->final_views.given || view_list_has(&options->final_views, view);
}

/* No more than the report can show. */
static enum detail detail_shown(const struct options *options)
{
	const char *table = options->table;

	if (options->detail != DETAIL_USUAL)
		return options->detail;
	if (!shows_view(options, &sharing_view) ||
	    (table && strcmp(table, "sections") != 0 && strcmp(table, "symbols") != 0 &&
	     strcmp(table, "skipped") != 0))
		return DETAIL_FILES;
	return options->format == &text_format && !drills_down(options) ? DETAIL_LARGE
									: DETAIL_USUAL;
}

struct drill_down snapshot_drill_down(const struct options *options)
{
	return (struct drill_down){ .pids = options->shown_pids.ids.items,
				    .pid_count = options->shown_pids.ids.count,
				    .section = options->section,
				    .detail = detail_shown(options),
				    .no_cmdline = options->no_cmdline,
				    .brief = options->format == &text_format,
				    .top = options->top };
}

/* A log may be asked other questions later, so it gets all that was not refused. */
static int scan(const struct options *options, const pid_list *pids, uint64_t time_ns,
		const struct event_sink *sink, struct error *error)
{
	enum detail detail = options->log_path ? options->detail : detail_shown(options);
	const struct scan_options scan = {
		.all = !pids,
		.pids = pids ? (const uint32_t *)pids->items : NULL,
		.pid_count = pids ? pids->count : 0,
		.cmdlines = !options->no_cmdline,
		.held_files = options->log_path || shows_view(options, &tree_view),
		.ranges = detail != DETAIL_FILES,
		.least_symbol_bytes = detail == DETAIL_LARGE ? getpagesize() : 0,
		.time_ns = time_ns,
	};

	return snapshot_scan(&scan, sink, error);
}

int snapshot_end_trace(const struct options *options, const struct model *model, uint64_t time_ns,
		       const struct event_sink *sink, struct error *error)
{
	pid_list pids = { 0 };

	if (options->command == &snapshot_command ||
	    (!options->snapshot && !view_list_has(&options->final_views, &sharing_view) &&
	     !view_list_has(&options->final_views, &tree_view)))
		return 0;
	for (const struct process *process = model_processes(model)->targets; process;
	     process = process->next)
		if (!process->exited)
			ARRAY_PUSH(&pids, (pid_t)process->pid);

	int status = scan(options, options->all ? NULL : &pids, time_ns, sink, error);

	ARRAY_FREE(&pids);
	return status;
}

static int list_cgroup(const char *path, pid_list *pids, struct error *error)
{
	struct cgroup_mounts mounts;

	cgroup_mounts_find(&mounts);

	AUTO_CLOSE int directory = cgroup_open(&mounts, path, error);

	cgroup_mounts_clear(&mounts);
	if (directory < 0)
		return -1;
	cgroup_list_processes(directory, pids);
	return pids->count ? 0 : error_set(error, "cgroup %s has no processes", path);
}

/* Of a list such as pidof gives, some may have exited already; the report names those. */
static int list_pids(const struct options *options, pid_list *pids, struct error *error)
{
	bool found = false;

	ARRAY_FOR_EACH(pid, &options->pids.ids) {
		found = found || procfs_check_target((pid_t)*pid, error) == 0;
		ARRAY_PUSH(pids, (pid_t)*pid);
	}
	if (found && options->follow)
		family_add_descendants(pids);
	return found ? 0 : -1;
}

static void send_start(const struct event_sink *sink, uint64_t now_ns)
{
	struct utsname host;

	uname(&host);
	event_send(sink, &(struct event){ .type = EVENT_START,
					  .start = { .version = VMBPF_VERSION,
						     .kernel = host.release,
						     .architecture = host.machine,
						     .page_size = getpagesize(),
						     .cpus = sysconf(_SC_NPROCESSORS_CONF),
						     .monotonic_ns = now_ns,
						     .realtime_ns = host_clock(CLOCK_REALTIME),
						     .max_map_count = host_max_map_count(),
						     .residency_unknown = true } });
}

int snapshot_send(const struct options *options, const struct event_sink *sink, struct error *error)
{
	pid_list pids = { 0 };
	int status = procfs_check_namespace(error);

	if (!status && options->cgroup)
		status = list_cgroup(options->cgroup, &pids, error);
	if (!status && options->pids.ids.count)
		status = list_pids(options, &pids, error);
	if (!status) {
		uint64_t start_ns = host_clock(CLOCK_MONOTONIC);
		struct event end = { .type = EVENT_END, .end.reason = END_DURATION };

		send_start(sink, start_ns);
		status = scan(options, pids.count ? &pids : NULL, 0, sink, error);
		event_send(sink, &(struct event){ .type = EVENT_READY });
		end.time_ns = host_clock(CLOCK_MONOTONIC) - start_ns;
		event_send(sink, &end);
	}
	ARRAY_FREE(&pids);
	return status;
}

static bool is_for_traces(const struct option_spec *spec)
{
	static const char *const taken[] = {
		"pid", "follow", "cgroup", "all", "output", "snapshot"
	};

	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		if (strcmp(spec->name, taken[i]) == 0)
			return false;
	return spec->group == GROUP_CAPTURE || spec->read == read_interval ||
	       spec->field == offsetof(struct options, live_views);
}

static int check_snapshot(const struct options *options, struct error *error)
{
	if (options->launch)
		return error_set(error,
				 "snapshot launches no command; use vmbpf --snapshot -d TIME "
				 "-- COMMAND");
	if (options->operands.count)
		return error_set(error,
				 "snapshot takes no '%s'; choose processes with -p, or read a file "
				 "with vmbpf replay",
				 options->operands.items[0]);
	if (!!options->pids.ids.count + !!options->cgroup + options->all > 1)
		return error_set(error, "-p, --cgroup and --all conflict; give one of them");
	ARRAY_FOR_EACH(spec, &options->given)
		if (is_for_traces(*spec))
			return error_set(
				error,
				"--%s belongs to a trace, which --snapshot ends with a snapshot",
				(*spec)->name);
	return 0;
}

static int run_snapshot(const struct options *options)
{
	return trace_command.run(options);
}

const struct command snapshot_command = {
	.name = "snapshot",
	.synopsis = "  vmbpf snapshot [-p PID[,PID...] [-f] | --cgroup PATH] [OPTION...]\n",
	.groups = GROUP_CAPTURE | GROUP_REPORT | GROUP_FILTER,
	.check = check_snapshot,
	.run = run_snapshot,
};
