#include "host/cgroup_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/id_map.h"
#include "host/machine.h"
#include "host/procfs.h"
#include "host/text_file.h"

/* Version 1 writes "no limit" as a number near 2^63. */
#define LARGEST_LIMIT (UINT64_C(1) << 62)

static bool list_has(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list; (at = strstr(at, word)); at += length)
		if ((at == list || at[-1] == ',') && strchr(",\n", at[length]))
			return true;
	return false;
}

static void note_mount(struct cgroup_mounts *mounts, const char *line)
{
	const char *tail = strstr(line, " - cgroup");
	char type[16], options[256];

	if (!tail || sscanf(tail, " - %15s %*s %255s", type, options) != 2)
		return;

	bool unified = strcmp(type, "cgroup2") == 0;
	struct cgroup_mount *mount = unified ? &mounts->unified : &mounts->memory;

	if (!mount->root && (unified || list_has(options, "memory")) &&
	    sscanf(line, "%*s %*s %*s %ms %ms", &mount->root, &mount->directory) != 2)
		mount->directory = NULL;
}

void cgroup_mounts_find(struct cgroup_mounts *mounts)
{
	*mounts = (struct cgroup_mounts){ 0 };
	FOR_EACH_LINE(each, "/proc/self/mountinfo")
		note_mount(mounts, each.line);
}

void cgroup_mounts_clear(struct cgroup_mounts *mounts)
{
	free(mounts->memory.directory);
	free(mounts->memory.root);
	free(mounts->unified.directory);
	free(mounts->unified.root);
}

/* Inside a cgroup namespace, the path of a cgroup that is outside it starts so. */
static bool is_outside(const char *path)
{
	return strncmp(path, "/..", strlen("/..")) == 0 && strchr("/", path[strlen("/..")]);
}

/* NULL if the mount does not reach that far. The caller frees it. */
static char *directory_in(const struct cgroup_mount *mount, const char *path)
{
	if (!mount->directory)
		return NULL;

	size_t hidden = strcmp(mount->root, "/") == 0 ? 0 : strlen(mount->root);

	if (hidden && (strncmp(path, mount->root, hidden) != 0 || !strchr("/", path[hidden])))
		return NULL;
	return is_outside(path + hidden) ? NULL
					 : xasprintf("%s/%s", mount->directory, path + hidden);
}

/* Makes @path its parent's. False at the top, which for an outsider is not our own root. */
static bool go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || strcmp(path, "/") == 0 || strcmp(slash, "/..") == 0)
		return false;
	slash[slash == path] = '\0';
	return true;
}

/* False if the file is missing. "max" reads as 0. */
static bool read_number(const struct cgroup_mount *mount, const char *path, const char *name,
			uint64_t *value)
{
	AUTO_FREE char *directory = directory_in(mount, path);
	char line[32];

	if (!directory || !host_read_line(line, sizeof(line), "%s/%s", directory, name))
		return false;
	*value = strtoull(line, NULL, 10);
	return true;
}

static char *path_of_thread(uint32_t tid, bool unified)
{
	FOR_EACH_LINE(each, "/proc/%u/cgroup", tid) {
		char *path = each.line;

		strsep(&path, ":");

		const char *controllers = strsep(&path, ":");

		if (path && (unified ? !controllers[0] : list_has(controllers, "memory")))
			return xstrdup(path);
	}
	return NULL;
}

/* Version 1 shows a thread that is exiting in the root, and the main thread may exit long first. */
static char *path_in_hierarchy(uint32_t pid, bool unified)
{
	char *path = path_of_thread(pid, unified);
	uint32_t tid = !unified && path && strcmp(path, "/") == 0 ? procfs_live_thread(pid) : pid;

	if (tid == pid)
		return path;
	free(path);
	return tid ? path_of_thread(tid, unified) : NULL;
}

char *cgroup_holding(uint32_t pid)
{
	return path_in_hierarchy(pid, false) ?: path_in_hierarchy(pid, true);
}

char *cgroup_of_process(const struct cgroup_mounts *mounts, uint32_t pid)
{
	char *path = path_in_hierarchy(pid, !mounts->memory.directory);
	uint64_t charge;

	if (!path || mounts->memory.directory)
		return path;
	/* A cgroup without the controller is charged with the nearest ancestor that has it. */
	do {
		if (read_number(&mounts->unified, path, "memory.current", &charge))
			return path;
	} while (go_up(path));
	free(path);
	return NULL;
}

struct wanted_figure {
	const char *key;
	uint64_t *value;
};

/* @figures ends with one that has no key. */
static void read_figures(const struct cgroup_mount *mount, const char *path, const char *name,
			 const struct wanted_figure *figures)
{
	AUTO_FREE char *directory = directory_in(mount, path);

	FOR_EACH_LINE(each, "%s/%s", directory, name)
		for (const struct wanted_figure *figure = figures; figure->key; figure++)
			*figure->value += line_number(each.line, figure->key);
}

static bool read_version_1(const struct cgroup_mount *mount, struct cgroup_event *usage)
{
	if (!read_number(mount, usage->path, "memory.usage_in_bytes", &usage->charge_bytes))
		return false;
	read_figures(mount, usage->path, "memory.stat",
		     (struct wanted_figure[]){
			     { "hierarchical_memory_limit", &usage->limit_bytes },
			     { "total_rss", &usage->anonymous_bytes },
			     { "total_cache", &usage->cache_bytes },
			     { "total_shmem", &usage->shared_bytes },
			     { "total_swap", &usage->swap_bytes },
			     { "total_inactive_file", &usage->idle_cache_bytes },
			     { 0 },
		     });
	read_number(mount, usage->path, "memory.kmem.usage_in_bytes", &usage->kernel_bytes);
	read_number(mount, usage->path, "memory.kmem.tcp.usage_in_bytes", &usage->socket_bytes);
	usage->limit_bytes = usage->limit_bytes < LARGEST_LIMIT ? usage->limit_bytes : 0;
	return true;
}

static bool read_version_2(const struct cgroup_mount *mount, struct cgroup_event *usage)
{
	AUTO_FREE char *ancestor = xstrdup(usage->path);
	uint64_t limit;

	if (!read_number(mount, usage->path, "memory.current", &usage->charge_bytes))
		return false;
	read_figures(mount, usage->path, "memory.stat",
		     (struct wanted_figure[]){ { "anon", &usage->anonymous_bytes },
					       { "file", &usage->cache_bytes },
					       { "shmem", &usage->shared_bytes },
					       { "kernel", &usage->kernel_bytes },
					       { "pagetables", &usage->table_bytes },
					       { "sock", &usage->socket_bytes },
					       { "inactive_file", &usage->idle_cache_bytes },
					       { 0 } });
	read_number(mount, usage->path, "memory.swap.current", &usage->swap_bytes);
	do {
		if (read_number(mount, ancestor, "memory.max", &limit) && limit)
			usage->limit_bytes = MIN(usage->limit_bytes ?: limit, limit);
		if (read_number(mount, ancestor, "memory.high", &limit) && limit)
			usage->high_bytes = MIN(usage->high_bytes ?: limit, limit);
	} while (go_up(ancestor));
	return true;
}

bool cgroup_read_usage(const struct cgroup_mounts *mounts, struct cgroup_event *usage)
{
	*usage = (struct cgroup_event){ .path = usage->path, .has_details = true };
	if (mounts->memory.directory ? !read_version_1(&mounts->memory, usage)
				     : !read_version_2(&mounts->unified, usage))
		return false;
	/* Both versions count shared memory as cache, though it cannot be dropped. */
	usage->cache_bytes -= MIN(usage->shared_bytes, usage->cache_bytes);
	return true;
}

static const struct cgroup_mount *memory_mount(const struct cgroup_mounts *mounts)
{
	return mounts->memory.directory ? &mounts->memory : &mounts->unified;
}

/* Each version lacks the other's files. */
void cgroup_read_pressure(const struct cgroup_mounts *mounts, struct cgroup_pressure_event *sums)
{
	const struct cgroup_mount *mount = memory_mount(mounts);
	AUTO_FREE char *directory = directory_in(mount, sums->path);
	const struct wanted_figure events[] = { { "high", &sums->throttles },
						{ "max", &sums->limit_hits },
						{ "oom_kill", &sums->oom_kills },
						{ 0 } };

	*sums = (struct cgroup_pressure_event){ .path = sums->path };
	read_figures(mount, sums->path, "memory.events", events);
	read_figures(mount, sums->path, "memory.oom_control", events);
	read_figures(mount, sums->path, "memory.stat",
		     (struct wanted_figure[]){ { "workingset_refault_file", &sums->refaults },
					       { "workingset_refault_anon", &sums->refaults },
					       { 0 } });
	read_number(mount, sums->path, "memory.failcnt", &sums->limit_hits);
	FOR_EACH_LINE(each, "%s/memory.pressure", directory) {
		const char *total = strstr(each.line, "total=");

		if (!total || !line_value(each.line, "some"))
			continue;
		sums->has_times = true;
		sums->some_ns = strtoull(total + strlen("total="), NULL, 10) * NS_PER_US;
	}
}

char *cgroup_out_of_memory(const struct cgroup_mounts *mounts, const char *path)
{
	const struct cgroup_mount *mount = memory_mount(mounts);
	char *ancestor = xstrdup(path);

	do {
		uint64_t count = 0;

		read_number(mount, ancestor, "memory.failcnt", &count);
		read_figures(mount, ancestor, "memory.events.local",
			     (struct wanted_figure[]){ { "oom", &count }, { 0 } });
		if (count)
			return ancestor;
	} while (go_up(ancestor));
	free(ancestor);
	return NULL;
}

static int open_if_cgroup(const char *path)
{
	int directory = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	struct statfs filesystem;

	if (directory < 0)
		return -1;
	if (fstatfs(directory, &filesystem) == 0 &&
	    (filesystem.f_type == CGROUP_SUPER_MAGIC || filesystem.f_type == CGROUP2_SUPER_MAGIC))
		return directory;
	close(directory);
	return -1;
}

int cgroup_open(const struct cgroup_mounts *mounts, const char *path, struct error *error)
{
	AUTO_FREE char *in_memory = directory_in(&mounts->memory, path);
	AUTO_FREE char *in_unified = directory_in(&mounts->unified, path);
	const char *candidates[] = { path, in_memory, in_unified };

	for (size_t i = 0; path[0] && i < ARRAY_SIZE(candidates); i++) {
		int directory = open_if_cgroup(candidates[i]);

		if (directory >= 0)
			return directory;
	}
	return error_set(error,
			 "no cgroup '%s': give its directory under /sys/fs/cgroup, or its path as "
			 "/proc/PID/cgroup shows it",
			 path);
}

bool cgroup_exists(int directory)
{
	return faccessat(directory, "cgroup.procs", F_OK, 0) == 0;
}

bool cgroup_read_io(int directory, uint64_t *read_bytes, uint64_t *write_bytes)
{
	*read_bytes = *write_bytes = 0;
	FOR_EACH_LINE(each, "/proc/self/fd/%d/io.stat", directory) {
		const char *reads = strstr(each.line, " rbytes=");
		const char *writes = strstr(each.line, " wbytes=");

		/* A device that passes I/O on has it counted under it too. */
		*read_bytes = MAX(*read_bytes,
				  reads ? strtoull(reads + strlen(" rbytes="), NULL, 10) : 0);
		*write_bytes = MAX(*write_bytes,
				   writes ? strtoull(writes + strlen(" wbytes="), NULL, 10) : 0);
	}
	return faccessat(directory, "io.stat", R_OK, 0) == 0;
}

/* A threaded cgroup lists only threads. */
static void list_members(int directory, pid_list *pids)
{
	size_t before = pids->count;
	struct proc_status status;

	FOR_EACH_LINE(each, "/proc/self/fd/%d/cgroup.procs", directory)
		ARRAY_PUSH(pids, (uint32_t)strtoul(each.line, NULL, 10));
	if (pids->count > before)
		return;
	FOR_EACH_LINE(each, "/proc/self/fd/%d/cgroup.threads", directory)
		if (procfs_read_status(strtoul(each.line, NULL, 10), &status))
			ARRAY_PUSH(pids, status.process);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the hierarchy, with a descriptor for each level */
static void list_tree(int directory, pid_list *pids)
{
	int own = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *entries = own < 0 ? NULL : fdopendir(own);

	list_members(directory, pids);
	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;

		AUTO_CLOSE int child = openat(own, entry->d_name, O_PATH | O_CLOEXEC);

		if (child >= 0)
			list_tree(child, pids);
	}
}

/* The kernel lists a process twice if it has moved away and back, or has threads in several. */
void cgroup_list_processes(int directory, pid_list *pids)
{
	struct id_map listed = { 0 };
	pid_list found = { 0 };

	list_tree(directory, &found);
	ARRAY_FOR_EACH(pid, pids)
		id_map_put(&listed, *pid, pids);
	ARRAY_FOR_EACH(pid, &found)
		if (*pid && !id_map_put(&listed, *pid, pids))
			ARRAY_PUSH(pids, *pid);
	id_map_clear(&listed, NULL);
	ARRAY_FREE(&found);
}
