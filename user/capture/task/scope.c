#include "capture/task/scope.h"

#include "base/cleanup.h"
#include "capture/io/interfaces.h"
#include "capture/memory/fault_events.h"
#include "capture/ring/requests.h"
#include "capture/task/placement.h"

/* Each round finds the children that were born to processes which the last had yet to reach. */
#define MAX_ROUNDS 8

int scope_open(struct capture *capture, struct error *error)
{
	if (!capture->options.cgroup)
		return 0;
	capture->cgroup = cgroup_open(&capture->placements->mounts, capture->options.cgroup, error);
	return capture->cgroup < 0 ? -1 : 0;
}

int scope_prepare(struct capture *capture, struct error *error)
{
	if (!scope_is_whole(&capture->options))
		return 0;
	if (capture->probes.sources & SOURCE_INTERFACES)
		interfaces_open(capture->interfaces, getpid());
	if (!(capture->probes.sources & SOURCE_FAULTS))
		return 0;
	return fault_events_cover_every_cpu(capture->fault_events, &capture->probes, error);
}

void scope_close(struct capture *capture)
{
	if (capture->cgroup >= 0)
		close(capture->cgroup);
}

static void list_all_processes(pid_list *pids)
{
	AUTO_CLOSEDIR DIR *entries = opendir("/proc");

	for (const struct dirent *entry; entries && (entry = readdir(entries));)
		ARRAY_PUSH(pids, (uint32_t)strtoul(entry->d_name, NULL, 10));
}

/* Returns whether any was new. */
static bool attach_listed(struct capture *capture)
{
	pid_list pids = { 0 };
	bool found = false;

	if (capture->cgroup >= 0)
		cgroup_list_processes(capture->cgroup, &pids);
	else
		list_all_processes(&pids);
	capture_drain_ring(capture);
	ARRAY_FOR_EACH(pid, &pids) {
		struct audit_request request = { .type = REQUEST_ATTACH, .origin = PROCESS_FOUND };

		if (*pid && *pid != (uint32_t)getpid() && !processes_find(capture, *pid))
			found |= request_run(capture, (pid_t)*pid, &request) == STATUS_DONE;
	}
	ARRAY_FREE(&pids);
	return found;
}

void capture_attach_scope(struct capture *capture)
{
	if (!scope_is_whole(&capture->options))
		return;
	__atomic_store_n(&capture->probes.shared->scope_is_open, true, __ATOMIC_SEQ_CST);
	for (int round = 0; round < MAX_ROUNDS && attach_listed(capture); round++)
		;
}

bool capture_expects_newcomers(const struct capture *capture)
{
	return capture->options.all || (capture->cgroup >= 0 && cgroup_exists(capture->cgroup));
}
