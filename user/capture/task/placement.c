#include "capture/task/placement.h"

#include <sys/resource.h>

#include "base/cleanup.h"
#include "capture/ring/emit.h"
#include "capture/ring/state.h"
#include "host/procfs.h"

/* With more processes than this, each is checked for a move at only some of the polls. */
#define MOVE_CHECKS_PER_POLL 64

struct known_cgroup {
	struct cgroup_event sent;
	uint64_t polled; /* the latest poll at which a process was in it */
	char path[];
};

void placements_init(struct placements *placements)
{
	cgroup_mounts_find(&placements->mounts);
}

void placements_clear(struct placements *placements)
{
	id_map_clear(&placements->cgroups, free);
	cgroup_mounts_clear(&placements->mounts);
}

static struct known_cgroup *look_up(struct placements *placements, uint32_t pid)
{
	AUTO_FREE char *path = cgroup_of_process(&placements->mounts, pid);
	struct known_cgroup *cgroup =
		path ? id_map_get(&placements->cgroups, hash_text(path)) : NULL;

	if (cgroup || !path)
		return cgroup;
	cgroup = xcalloc(1, sizeof(*cgroup) + strlen(path) + 1);
	memcpy(cgroup->path, path, strlen(path));
	id_map_put(&placements->cgroups, hash_text(path), cgroup);
	return cgroup;
}

static uint64_t address_limit_of(uint32_t pid)
{
	struct rlimit limit;

	return prlimit((pid_t)pid, RLIMIT_AS, NULL, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
		       ? limit.rlim_cur
		       : 0;
}

static void send_place(struct capture *capture, const struct traced_process *process)
{
	const char *path = process->cgroup ? process->cgroup->path : "";

	capture_emit(capture, &(struct event){ .type = EVENT_PLACEMENT,
					       .pid = process->pid,
					       .placement = { process->inner_pid, path,
							      process->address_limit_bytes } });
}

static bool same_figures(const struct cgroup_event *a, const struct cgroup_event *b)
{
	return a->charge_bytes == b->charge_bytes && a->limit_bytes == b->limit_bytes &&
	       a->anonymous_bytes == b->anonymous_bytes && a->cache_bytes == b->cache_bytes &&
	       a->shared_bytes == b->shared_bytes;
}

static void send_usage(struct capture *capture, struct known_cgroup *cgroup)
{
	struct placements *placements = capture->placements;
	struct cgroup_event usage = { .path = cgroup->path };

	cgroup->polled = placements->polls;
	if (!cgroup_read_usage(&placements->mounts, &usage) ||
	    (cgroup->sent.path && same_figures(&usage, &cgroup->sent)))
		return;

	AUTO_FREE char *own =
		cgroup->sent.path ? NULL : cgroup_of_process(&placements->mounts, getpid());

	usage.holds_tracer = own ? strcmp(own, cgroup->path) == 0 : cgroup->sent.holds_tracer;
	cgroup->sent = usage;
	capture_emit(capture, &(struct event){ .type = EVENT_CGROUP, .cgroup = usage });
}

void placement_send(struct capture *capture, struct traced_process *process,
		    const struct traced_process *parent)
{
	process->cgroup = parent ? parent->cgroup : look_up(capture->placements, process->pid);
	if (process->cgroup && !process->cgroup->sent.path)
		send_usage(capture, process->cgroup);
	process->address_limit_bytes =
		parent ? parent->address_limit_bytes : address_limit_of(process->pid);
	if (process->cgroup || process->inner_pid || process->address_limit_bytes)
		send_place(capture, process);
}

static void notice_move(struct capture *capture, struct traced_process *process)
{
	struct known_cgroup *now = look_up(capture->placements, process->pid);
	uint64_t address_limit = address_limit_of(process->pid);

	if (!now || (now == process->cgroup && address_limit == process->address_limit_bytes))
		return;
	process->cgroup = now;
	process->address_limit_bytes = address_limit;
	send_place(capture, process);
}

/* A lone process needs no title to be told by. */
static void notice_title(struct capture *capture, struct traced_process *process)
{
	char title[TITLE_MAX + 1];

	if (!capture->options.titles || capture->target_count < 2 ||
	    !procfs_title(process->pid, title, sizeof(title)) ||
	    hash_text(title) == process->title_hash)
		return;
	process->title_hash = hash_text(title);
	capture_emit(
		capture,
		&(struct event){ .type = EVENT_TITLE, .pid = process->pid, .title = { title } });
}

static void forget_empty_cgroups(struct placements *placements)
{
	ARRAY(uint64_t) empty = { 0 };
	size_t position = 0;

	for (const struct known_cgroup *cgroup;
	     (cgroup = id_map_next(&placements->cgroups, &position));)
		if (cgroup->polled != placements->polls)
			ARRAY_PUSH(&empty, hash_text(cgroup->path));
	ARRAY_FOR_EACH(key, &empty)
		free(id_map_remove(&placements->cgroups, *key));
	ARRAY_FREE(&empty);
}

void placements_poll(struct capture *capture)
{
	struct placements *placements = capture->placements;
	uint64_t turns = capture->processes.count / MOVE_CHECKS_PER_POLL + 1;
	size_t position = 0;

	placements->polls++;
	for (struct traced_process *process;
	     (process = id_map_next(&capture->processes, &position));) {
		if (!process->hidden && (process->pid + placements->polls) % turns == 0) {
			notice_move(capture, process);
			notice_title(capture, process);
		}
		if (process->cgroup && process->cgroup->polled != placements->polls)
			send_usage(capture, process->cgroup);
	}
	forget_empty_cgroups(placements);
}
