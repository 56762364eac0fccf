#include "capture/task/held_files.h"

#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "capture/ring/emit.h"
#include "host/text_file.h"
#include "symbols/elf/target_file.h"

#define LEAST_BYTES MIB
/* These bound the time that a look takes. */
#define MOST_PROCESSES 8
#define MOST_FILES 8192
#define MOST_CACHE_LOOKED_AT (64 * GIB)
#define PIECE_PAGES 16384

struct held_file {
	char *name;
	bool is_shared_memory;
	uint64_t bytes;
};

struct survey {
	ARRAY(struct held_file) files;
	struct id_map seen;
	size_t looks;
	uint64_t cache_looked_at;
};

static uint64_t cached_bytes(int file, uint64_t size)
{
	size_t page = getpagesize();
	uint8_t *start = mmap(NULL, size, PROT_NONE, MAP_SHARED, file, 0);
	uint8_t states[PIECE_PAGES];
	uint64_t pages = 0;

	if (start == MAP_FAILED)
		return 0;
	for (uint64_t done = 0; done < size; done += PIECE_PAGES * page) {
		size_t length = MIN(size - done, PIECE_PAGES * page);
		size_t count = mincore(start + done, length, states) ? 0 : howmany(length, page);

		for (size_t i = 0; i < count; i++)
			pages += states[i] & 1;
	}
	munmap(start, size);
	return pages * page;
}

static bool is_in_memory(const char *path)
{
	struct statfs filesystem;

	return statfs(path, &filesystem) == 0 && filesystem.f_type == TMPFS_MAGIC;
}

static bool is_new_and_large(struct survey *survey, const struct stat *status)
{
	return S_ISREG(status->st_mode) && (uint64_t)status->st_blocks * S_BLKSIZE >= LEAST_BYTES &&
	       !id_map_put(&survey->seen, hash_combine(hash_u64(status->st_dev), status->st_ino),
			   survey);
}

static void add_shared(struct survey *survey, const char *name, const struct stat *status)
{
	if (is_new_and_large(survey, status))
		ARRAY_PUSH(&survey->files, (struct held_file){ xstrdup(name), true,
							       status->st_blocks * S_BLKSIZE });
}

/* Descriptors and mappings lead to memfds and to deleted files too. */
static void add_links(struct survey *survey, uint32_t pid)
{
	AUTO_FREE char *pattern = xasprintf("/proc/%u/{fd,map_files}/*", pid);
	glob_t links = { 0 };
	struct stat status;

	glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc && ++survey->looks < MOST_FILES; i++) {
		char name[PATH_MAX] = "";

		if (readlink(links.gl_pathv[i], name, sizeof(name) - 1) > 0 && *name == '/' &&
		    (strstr(name, " (deleted)") && is_in_memory(links.gl_pathv[i])) &&
		    stat(links.gl_pathv[i], &status) == 0)
			add_shared(survey, name, &status);
	}
	globfree(&links);
}

static void add_tree(struct survey *survey, uint32_t pid, const char *directory)
{
	AUTO_FREE char *top = xasprintf("/proc/%u/root%s", pid, directory);
	size_t hidden = strlen(top) - strlen(directory);
	FTS *walk =
		fts_open((char *const[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);

	for (const FTSENT *entry; walk && ++survey->looks < MOST_FILES && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F)
			add_shared(survey, entry->fts_path + hidden, entry->fts_statp);
	if (walk)
		fts_close(walk);
}

static void add_mounts(struct survey *survey, uint32_t pid)
{
	FOR_EACH_LINE(each, "/proc/%u/mounts", pid) {
		AUTO_FREE char *directory = NULL;
		char type[16];

		if (sscanf(each.line, "%*s %ms %15s", &directory, type) == 2 &&
		    strcmp(type, "tmpfs") == 0)
			add_tree(survey, pid, directory);
	}
}

/* The probes have named each file that a target has read, written or mapped. */
static void add_cached(struct survey *survey, const struct names *names, uint32_t pid)
{
	struct stat status;

	ID_MAP_FOR_EACH(const struct kernel_name, name, &names->by_contents) {
		if (*name->text != '/' || name->deleted ||
		    ++survey->looks >= 2 * (size_t)MOST_FILES)
			continue;

		AUTO_CLOSE int own = target_file_open(pid, name->text);
		AUTO_CLOSE int ours = own < 0 ? target_file_open(OWN_ROOT, name->text) : -1;
		int file = MAX(own, ours);

		if (fstat(file, &status) || status.st_ino != name->inode ||
		    !is_new_and_large(survey, &status) ||
		    (survey->cache_looked_at += status.st_size) > MOST_CACHE_LOOKED_AT)
			continue;
		ARRAY_PUSH(&survey->files,
			   (struct held_file){ xstrdup(name->text), false,
					       cached_bytes(file, status.st_size) });
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct held_file *a = left, *b = right;

	return COMPARE(b->bytes, a->bytes) ?: strcmp(a->name, b->name);
}

/* A file that is larger than the cgroup's whole share of its kind is mostly another's. */
static void send_largest(struct capture *capture, struct survey *survey,
			 const struct cgroup_event *usage)
{
	struct event event = { .type = EVENT_CGROUP_FILE };
	uint32_t rank = 0;

	ARRAY_SORT(&survey->files, largest_first);
	ARRAY_FOR_EACH(file, &survey->files) {
		uint64_t share = file->is_shared_memory ? usage->shared_bytes + usage->swap_bytes
							: usage->cache_bytes;

		event.cgroup_file =
			(struct cgroup_file_event){ usage->path, file->name, rank,
						    file->is_shared_memory, file->bytes };
		if (rank < CGROUP_FILES_MAX && file->bytes >= LEAST_BYTES &&
		    file->bytes / 2 <= share) {
			capture_emit(capture, &event);
			rank++;
		}
		free(file->name);
	}
}

void held_files_send(struct capture *capture, const struct known_cgroup *cgroup,
		     const struct cgroup_event *usage)
{
	struct survey survey = { 0 };
	uint32_t seer = getpid();
	size_t processes = 0;

	ID_MAP_FOR_EACH(const struct traced_process, process, &capture->processes) {
		if (process->cgroup != cgroup || processes++ >= MOST_PROCESSES)
			continue;

		AUTO_FREE char *root = xasprintf("/proc/%u/root/.", process->pid);

		seer = access(root, F_OK) == 0 ? process->pid : seer;
		add_links(&survey, process->pid);
	}
	add_mounts(&survey, seer);
	if (usage->cache_bytes >= 4 * LEAST_BYTES)
		add_cached(&survey, &capture->names, seer);
	send_largest(capture, &survey, usage);
	ARRAY_FREE(&survey.files);
	id_map_clear(&survey.seen, NULL);
}
