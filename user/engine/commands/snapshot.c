#include "engine/commands/snapshot.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/version.h"
#include "engine/common/drill_down.h"
#include "host/cgroup_files.h"
#include "host/family.h"
#include "host/machine.h"
#include "host/procfs.h"
#include "model/parts.h"
#include "snapshot/scan.h"

/* A log may be asked other questions later, so it gets all that was not refused. */
static int scan(const struct options *options, const pid_list *pids, uint64_t time_ns,
		const struct event_sink *sink, struct error *error)
{
	enum detail detail =
		options->log_path ? options->detail : snapshot_drill_down(options).detail;
	const struct scan_options scan = {
		.all = !pids,
		.pids = pids ? (const uint32_t *)pids->items : NULL,
		.pid_count = pids ? pids->count : 0,
		.cmdlines = !options->no_cmdline,
		.held_files = options->log_path || options_show_view(options, &tree_view),
		.ranges = detail != DETAIL_FILES,
		.least_symbol_bytes = detail == DETAIL_LARGE ? getpagesize() : 0,
		.time_ns = time_ns,
	};

	return snapshot_scan(&scan, sink, error);
}

bool snapshot_is_wanted(const struct options *options)
{
	return !options->snapshot_only &&
	       (options->snapshot || view_list_has(&options->final_views, &sharing_view) ||
		view_list_has(&options->final_views, &tree_view));
}

int snapshot_end_trace(const struct options *options, const struct model *model, uint64_t time_ns,
		       const struct event_sink *sink, struct error *error)
{
	pid_list pids = { 0 };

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
	if (found && (options->follow || options->tree))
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
