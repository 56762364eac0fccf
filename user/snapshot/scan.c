/*
 * A page's sharers are known only when every process has been read. So the scan first lists the
 * pages of all, then counts, and only then sends them.
 */
#include "snapshot/scan.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/progress.h"
#include "host/cgroup_files.h"
#include "host/pagemap.h"
#include "snapshot/space_scan.h"

/* A process that runs another program in mid-scan is read again. */
#define ATTEMPTS 3

struct target {
	uint32_t pid;
	struct proc_status status;
	char *cmdline, *cgroup;
	char *problem;   /* or NULL */
	bool unreadable; /* though it is there */
	struct scanned_space space;
	struct held_list held;
};

struct scan {
	const struct scan_options *options;
	const struct event_sink *sink;
	struct frames frames;
	struct catalog catalog;
	struct space_scanner scanner;
	ARRAY(struct target) targets;
	ARRAY(const struct target *) spaces; /* those that were read, in kcmp's order */
	struct progress progress;
	size_t targets_read;
};

static void emit(const struct scan *scan, struct event event)
{
	event.time_ns = scan->options->time_ns;
	event.tid = event.pid;
	event_send(scan->sink, &event);
}

static void show_reading(void *context)
{
	struct scan *scan = context;

	progress_update(&scan->progress, "Reading page tables", scan->targets_read,
			MAX(scan->targets.count, 1));
}

static void list_targets(struct scan *scan)
{
	const struct scan_options *options = scan->options;
	AUTO_CLOSEDIR DIR *all = options->all ? opendir("/proc") : NULL;
	uint32_t own = getpid();

	for (size_t i = 0; i < options->pid_count; i++)
		if (options->pids[i] != own)
			ARRAY_PUSH(&scan->targets, (struct target){ .pid = options->pids[i] });
	for (struct dirent *entry; all && (entry = readdir(all));) {
		uint32_t pid = strtoul(entry->d_name, NULL, 10);

		if (pid && pid != own)
			ARRAY_PUSH(&scan->targets, (struct target){ .pid = pid });
	}
}

/*
 * A child of vfork would seem to share every page with its parent. Returns the target that has the
 * same address space, or else NULL and where @target belongs among the spaces.
 */
static const struct target *find_twin(const struct scan *scan, const struct target *target,
				      size_t *place)
{
	size_t end = scan->spaces.count;

	for (*place = 0; *place < end;) {
		size_t middle = *place + (end - *place) / 2;
		const struct target *other = scan->spaces.items[middle];
		long order = syscall(SYS_kcmp, target->status.thread, other->status.thread, KCMP_VM,
				     0, 0);

		if (order == 0)
			return other;
		if (order == 1)
			end = middle;
		else
			*place = middle + 1;
	}
	return NULL;
}

static void remember_space(struct scan *scan, const struct target *target, size_t place)
{
	ARRAY_PUSH(&scan->spaces, target);
	for (size_t i = scan->spaces.count - 1; i > place; i--)
		scan->spaces.items[i] = scan->spaces.items[i - 1];
	scan->spaces.items[place] = target;
}

/* Returns 0 or an errno. */
static int read_space(struct scan *scan, struct target *target)
{
	struct proc_status status;

	for (int attempt = 1;; attempt++) {
		int failure = space_scan(&scan->scanner, &target->status, &target->space);

		if (failure != ESRCH || attempt == ATTEMPTS ||
		    !proc_read_status(target->pid, &status) || !status.has_memory)
			return failure;
		target->status = status;
	}
}

/* Returns why it was not read, to be freed; or NULL. */
static char *read_target(struct scan *scan, struct target *target)
{
	const struct proc_status *status = &target->status;
	size_t place;

	if (!proc_read_status(target->pid, &target->status) ||
	    (status->zombie && !status->has_memory))
		return xstrdup("it has exited, or never was");
	if (status->process != target->pid)
		return xasprintf("it is a thread of process %u", status->process);
	if (!status->has_memory)
		return xstrdup("it has no address space");

	const struct target *twin = find_twin(scan, target, &place);

	if (twin)
		return xasprintf("it uses the address space of process %u", twin->pid);

	int failure = read_space(scan, target);

	if (failure == ESRCH)
		return xstrdup("it exited during the scan");
	target->unreadable = failure;
	if (failure)
		return xasprintf("cannot read its pages: %s", strerror(failure));
	remember_space(scan, target, place);
	target->cgroup = cgroup_holding(status->thread);
	target->cmdline = scan->options->cmdlines ? proc_read_cmdline(status->thread) : NULL;
	if (scan->options->held_files)
		catalog_list_held(&scan->catalog, status->thread, &target->held);
	return NULL;
}

static void count_sharers(struct scan *scan)
{
	struct frames *frames = &scan->frames;
	struct scanned_space own = { 0 };

	space_scan_own_files(&scan->scanner, &own);
	frames_make_counters(frames);
	for (size_t i = 0; i < scan->targets.count; i++) {
		progress_update(&scan->progress, "Counting sharers", i, scan->targets.count);
		ARRAY_FOR_EACH(piece, &scan->targets.items[i].space.pieces)
			page_list_count(&piece->pages, frames);
	}
	for (size_t i = 0; i < frames->groups.count; i++) {
		progress_update(&scan->progress, "Reading page frames", i, frames->groups.count);
		frames_read_group(frames, i);
	}
	ARRAY_FOR_EACH(piece, &own.pieces)
		page_list_discount(&piece->pages, frames);
	scanned_space_clear(&own);
}

static void send_target(const struct scan *scan, const struct target *target)
{
	const struct event header = { .time_ns = scan->options->time_ns,
				      .pid = target->pid,
				      .tid = target->pid };
	const struct snapshot_process_event process = {
		.parent_pid = target->status.parent,
		.page_table_bytes = target->status.page_table_bytes,
		.comm = target->status.comm,
		.cgroup = target->cgroup ?: "",
		.cmdline = target->cmdline ?: "",
		.problem = target->problem ?: "",
	};

	emit(scan, (struct event){ .type = EVENT_SNAPSHOT_PROCESS,
				   .pid = target->pid,
				   .snapshot_process = process });
	ARRAY_FOR_EACH(piece, &target->space.pieces) {
		emit(scan, (struct event){ .type = EVENT_SNAPSHOT_MAPPING,
					   .pid = target->pid,
					   .snapshot_mapping = piece->mapping });
		page_list_send(&piece->pages, scan->scanner.source.frames, &piece->mapping, &header,
			       scan->sink);
	}
	ARRAY_FOR_EACH(held, &target->held.files)
		emit(scan, (struct event){ .type = EVENT_SNAPSHOT_HELD,
					   .pid = target->pid,
					   .snapshot_held = *held });
}

static void clear_target(struct target *target)
{
	scanned_space_clear(&target->space);
	ARRAY_FREE(&target->held.files);
	free(target->cmdline);
	free(target->cgroup);
	free(target->problem);
}

/* Kernel threads and zombies are not worth naming, unless they were asked for. */
static void send_targets(struct scan *scan, bool sound)
{
	for (size_t i = 0; i < scan->targets.count; i++) {
		struct target *target = &scan->targets.items[i];

		progress_update(&scan->progress, "Measuring", i, scan->targets.count);
		if (sound && (target->status.has_memory || !scan->options->all))
			send_target(scan, target);
		clear_target(target);
	}
	if (sound)
		emit(scan, (struct event){ .type = EVENT_SNAPSHOT_END });
}

/* The machine's counters are read first, while vmbpf itself is small. */
static void begin(struct scan *scan)
{
	const struct scan_options *options = scan->options;
	const struct range_request request = {
		.wanted = options->ranges,
		.least_symbol_bytes = options->least_symbol_bytes,
		.header.time_ns = options->time_ns,
		.sink = scan->sink,
	};
	bool has_frames = frames_open(&scan->frames);
	uint64_t counters[MEMORY_COUNTERS];

	proc_read_meminfo(counters);
	emit(scan, (struct event){ .type = EVENT_SNAPSHOT,
				   .snapshot = { options->all ? SNAPSHOT_ALL : SNAPSHOT_CHOSEN,
						 has_frames } });
	for (enum memory_counter counter = 0; counter < MEMORY_COUNTERS; counter++)
		emit(scan, (struct event){ .type = EVENT_SNAPSHOT_COUNTER,
					   .snapshot_counter = { counter, counters[counter] } });
	catalog_init(&scan->catalog, &request);
	scan->scanner = (struct space_scanner){
		.catalog = &scan->catalog,
		.source = { .frames = has_frames ? &scan->frames : NULL,
			    .can_search = pagemap_can_search(),
			    .heartbeat = { show_reading, scan } },
		.has_hugetlb = counters[MEMORY_HUGETLB],
	};
	progress_begin(&scan->progress);
}

static int check_outcome(const struct scan *scan, struct error *error)
{
	if (frames_overflowed(&scan->frames))
		return error_set(error,
				 "the processes share over 16T of memory; choose some with -p");
	ARRAY_FOR_EACH(target, &scan->targets)
		if (!scan->spaces.count && target->unreadable)
			return error_set(error, "no process could be read (pid %u: %s)%s",
					 target->pid, target->problem,
					 geteuid() ? "; run as root" : "");
	return 0;
}

int snapshot_scan(const struct scan_options *options, const struct event_sink *sink,
		  struct error *error)
{
	struct scan scan = { .options = options, .sink = sink };

	begin(&scan);
	list_targets(&scan);
	ARRAY_FOR_EACH(target, &scan.targets) {
		target->problem = read_target(&scan, target);
		scan.targets_read++;
	}

	int status = check_outcome(&scan, error);
	bool sound = !frames_overflowed(&scan.frames);

	if (scan.scanner.source.frames && sound)
		count_sharers(&scan);
	send_targets(&scan, sound);
	progress_erase(&scan.progress);
	ARRAY_FREE(&scan.targets);
	ARRAY_FREE(&scan.spaces);
	catalog_deinit(&scan.catalog);
	frames_close(&scan.frames);
	return status;
}
