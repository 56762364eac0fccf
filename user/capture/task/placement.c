#include "capture/task/placement.h"

#include <sys/resource.h>

#include "base/cleanup.h"
#include "capture/ring/emit.h"
#include "capture/ring/state.h"
#include "capture/task/held_files.h"
#include "host/procfs.h"

/* With more processes than this, each is checked for a move at only some of the polls. */
#define MOVE_CHECKS_PER_POLL 64

/* Its files are looked for when its cache and shared memory have changed by this much. */
#define NOTABLE_CHANGE_BYTES (8 * MIB)
#define FILES_REST_FACTOR 200
#define EXIT_REST_NS (100 * NS_PER_MS)

struct known_cgroup {
	struct cgroup_event sent;
	struct cgroup_pressure_event pressure_sent;
	uint64_t read_ns;
	uint64_t listed_bytes, list_due_ns; /* of its files */
	uint64_t polled;                    /* the latest poll at which a process was in it */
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

static bool same_usage(const struct cgroup_event *a, const struct cgroup_event *b)
{
	return a->charge_bytes == b->charge_bytes && a->limit_bytes == b->limit_bytes &&
	       a->anonymous_bytes == b->anonymous_bytes && a->cache_bytes == b->cache_bytes &&
	       a->shared_bytes == b->shared_bytes && a->swap_bytes == b->swap_bytes &&
	       a->high_bytes == b->high_bytes;
}

static void send_pressure(struct capture *capture, struct known_cgroup *cgroup)
{
	struct cgroup_pressure_event sums = { .path = cgroup->path };
	const struct cgroup_pressure_event *sent = &cgroup->pressure_sent;

	cgroup_read_pressure(&capture->placements->mounts, &sums);
	if (sent->path && sums.some_ns == sent->some_ns && sums.limit_hits == sent->limit_hits &&
	    sums.throttles == sent->throttles && sums.oom_kills == sent->oom_kills &&
	    sums.refaults == sent->refaults)
		return;
	cgroup->pressure_sent = sums;
	capture_emit(capture,
		     &(struct event){ .type = EVENT_CGROUP_PRESSURE, .cgroup_pressure = sums });
}

/* Without a limit, nobody needs to know what fills a cgroup. */
static void send_files(struct capture *capture, struct known_cgroup *cgroup, bool is_urgent)
{
	const struct cgroup_event *usage = &cgroup->sent;
	uint64_t bytes = usage->cache_bytes + usage->shared_bytes;
	uint64_t limit = usage->limit_bytes ?: usage->high_bytes;
	uint64_t began_ns = capture_clock(capture);

	if ((usage->holds_tracer && (!limit || usage->shared_bytes < limit / 4)) ||
	    (MAX(bytes, cgroup->listed_bytes) - MIN(bytes, cgroup->listed_bytes) <
		     NOTABLE_CHANGE_BYTES &&
	     !(is_urgent && bytes >= NOTABLE_CHANGE_BYTES)) ||
	    (began_ns < cgroup->list_due_ns && !is_urgent))
		return;
	held_files_send(capture, cgroup, usage);
	cgroup->listed_bytes = bytes;
	cgroup->list_due_ns = began_ns + FILES_REST_FACTOR * (capture_clock(capture) - began_ns);
}

/* With @only_growth, the figures from before a process gave up its memory may stand. */
static void send_usage(struct capture *capture, struct known_cgroup *cgroup, bool only_growth)
{
	struct placements *placements = capture->placements;
	struct cgroup_event usage = { .path = cgroup->path };
	const struct cgroup_event *sent = &cgroup->sent;

	cgroup->polled = placements->polls;
	cgroup->read_ns = capture->now_ns;
	if (!cgroup_read_usage(&placements->mounts, &usage))
		return;

	AUTO_FREE char *own = sent->path ? NULL : cgroup_of_process(&placements->mounts, getpid());

	usage.holds_tracer = own ? strcmp(own, cgroup->path) == 0 : sent->holds_tracer;
	if (usage.high_bytes)
		probes_watch_throttling(&capture->probes);
	if (!sent->path ||
	    (only_growth ? usage.charge_bytes > sent->charge_bytes : !same_usage(&usage, sent))) {
		cgroup->sent = usage;
		capture_emit(capture, &(struct event){ .type = EVENT_CGROUP, .cgroup = usage });
	}
	send_pressure(capture, cgroup);
}

void placement_end(struct capture *capture, struct traced_process *process)
{
	struct known_cgroup *cgroup = process->cgroup;
	bool is_last = capture->target_count == 1;

	if (!cgroup || (!is_last && capture->now_ns < cgroup->read_ns + EXIT_REST_NS))
		return;
	send_usage(capture, cgroup, true);
	send_files(capture, cgroup, is_last);
}

void placement_send(struct capture *capture, struct traced_process *process,
		    const struct traced_process *parent)
{
	process->cgroup = parent ? parent->cgroup : look_up(capture->placements, process->pid);
	if (process->cgroup && !process->cgroup->sent.path)
		send_usage(capture, process->cgroup, false);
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

void placements_poll(struct capture *capture, bool last)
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
		if (process->cgroup && process->cgroup->polled != placements->polls) {
			send_usage(capture, process->cgroup, false);
			send_files(capture, process->cgroup, last);
		}
	}
	forget_empty_cgroups(placements);
}

static struct traced_process *find_victim(const struct capture *capture, uint32_t kernel_tgid)
{
	ID_MAP_FOR_EACH(struct traced_process, process, &capture->processes)
		if (process->kernel_tgid == kernel_tgid)
			return process;
	return NULL;
}

void decode_oom(struct capture *capture, const struct record *header)
{
	const struct oom_record *record = (const void *)header;
	const struct cgroup_mounts *mounts = &capture->placements->mounts;
	struct traced_process *victim = find_victim(capture, record->victim_tgid);

	if (!victim)
		return;
	notice_move(capture, victim);

	AUTO_FREE char *path =
		victim->cgroup ? cgroup_out_of_memory(mounts, victim->cgroup->path) : NULL;
	struct cgroup_event usage = { .path = path ?: "" };

	if (path)
		cgroup_read_usage(mounts, &usage);
	if (victim->cgroup) {
		send_usage(capture, victim->cgroup, true);
		send_files(capture, victim->cgroup, true);
	}
	capture_emit(capture, &(struct event){ .type = EVENT_OOM,
					       .pid = victim->pid,
					       .oom = { header->pid, record->comm, usage.path,
							usage.limit_bytes, usage.cache_bytes,
							usage.shared_bytes, usage.kernel_bytes } });
}
