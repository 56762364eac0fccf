#include "symbols/jit/perf_map.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "host/procfs.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/target_file.h"

#define BLOCK_ENTRIES 128
#define READ_SIZE (64 * KIB)
#define MAX_BYTES_PER_REFRESH (32 * MIB)
#define MAX_NAME_BYTES 1024
#define RETRY_NS (20 * NS_PER_MS)
#define FINGERPRINT_BYTES 256

struct entry {
	uint64_t start;
	uint32_t size;
	uint32_t name_offset; /* from the block's */
};

/* Runtimes emit code mostly in address order, so a search can pass over most blocks. */
struct block {
	uint64_t low, high;
	uint64_t file_offset;
	uint64_t first; /* how many entries came before */
	size_t count;
	struct entry entries[BLOCK_ENTRIES];
};

struct perf_map {
	uint32_t pid;
	int descriptor;
	uint64_t next_attempt_ns;
	struct stat seen;
	uint64_t consumed, fingerprint;
	bool in_long_line;
	uint64_t entry_count;
	ARRAY(struct block *) blocks;
};

struct perf_map *perf_map_create(uint32_t pid)
{
	struct perf_map *map = NEW(struct perf_map);

	map->pid = pid;
	map->descriptor = -1;
	return map;
}

static void forget_entries(struct perf_map *map)
{
	ARRAY_FOR_EACH(block, &map->blocks)
		free(*block);
	ARRAY_FREE(&map->blocks);
	map->consumed = map->entry_count = 0;
	map->in_long_line = false;
}

void perf_map_destroy(struct perf_map *map)
{
	if (!map)
		return;
	forget_entries(map);
	cleanup_descriptor(&map->descriptor);
	free(map);
}

/* The file bears the pid that the process knows itself by, and must be its user's or root's. */
static int open_map(uint32_t pid)
{
	struct proc_status status;
	struct stat file;

	procfs_read_status(pid, &status);

	AUTO_FREE char *path = xasprintf("/tmp/perf-%u.map", status.inner_pid);
	int descriptor = target_file_open(pid, path);

	if (descriptor < 0 && status.inner_pid == pid) /* an exited process has no root */
		descriptor = target_file_open(OWN_ROOT, path);
	if (descriptor >= 0 &&
	    (fstat(descriptor, &file) || (file.st_uid && file.st_uid != status.user))) {
		close(descriptor);
		return -1;
	}
	return descriptor;
}

/* Most JIT code has no map, so looking for one at every sample would be the main cost. */
static bool try_to_open(struct perf_map *map)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);

	uint64_t now = time.tv_sec * NS_PER_SECOND + time.tv_nsec;

	if (now < map->next_attempt_ns)
		return false;
	map->next_attempt_ns = now + RETRY_NS;

	int descriptor = open_map(map->pid);

	if (descriptor < 0)
		return false;
	cleanup_descriptor(&map->descriptor);
	map->descriptor = descriptor;
	return true;
}

static void add_entry(struct perf_map *map, uint64_t start, uint32_t size, uint64_t name_offset)
{
	struct block *block = map->blocks.count ? map->blocks.items[map->blocks.count - 1] : NULL;

	if (!block || block->count == BLOCK_ENTRIES ||
	    name_offset - block->file_offset > UINT32_MAX) {
		if (map->blocks.count == PERF_MAP_MAX_ENTRIES / BLOCK_ENTRIES) {
			free(map->blocks.items[0]);
			memmove(map->blocks.items, map->blocks.items + 1,
				--map->blocks.count * sizeof(void *));
		}
		block = NEW(struct block);
		block->low = start;
		block->file_offset = name_offset;
		block->first = map->entry_count;
		ARRAY_PUSH(&map->blocks, block);
	}
	block->entries[block->count++] =
		(struct entry){ start, size, name_offset - block->file_offset };
	block->low = MIN(block->low, start);
	block->high = MAX(block->high, start + size);
	map->entry_count++;
}

/* Reads a number and the blanks after it. */
static bool read_hex(char **text, uint64_t *value)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	*value = strtoull(*text, text, 16);

	size_t blanks = strspn(*text, " \t");

	*text += blanks;
	return blanks;
}

static void read_line(struct perf_map *map, char *line, uint64_t file_offset)
{
	char *at = line + strspn(line, " \t");
	uint64_t start, size;

	if (read_hex(&at, &start) && read_hex(&at, &size) && *at && *at != '\r' && size &&
	    size <= UINT32_MAX && start + size > start)
		add_entry(map, start, size, file_offset + (size_t)(at - line));
}

/* Takes whole lines only: the runtime may be in the middle of the last. False if there is none. */
static bool read_lines(struct perf_map *map, char *buffer)
{
	ssize_t length = pread(map->descriptor, buffer, READ_SIZE, (off_t)map->consumed);
	char *line = buffer;

	for (char *end; length > 0 && (end = memchr(line, '\n', buffer + length - line));
	     line = end + 1) {
		*end = '\0';
		if (!map->in_long_line)
			read_line(map, line, map->consumed + (size_t)(line - buffer));
		map->in_long_line = false;
	}
	if (line == buffer && length == READ_SIZE) {
		map->in_long_line = true;
		line += length;
	}
	map->consumed += (size_t)(line - buffer);
	return line != buffer;
}

/* Of the last bytes read. It tells a file that was written anew from one that only grew. */
static uint64_t fingerprint(const struct perf_map *map)
{
	char bytes[FINGERPRINT_BYTES];
	size_t size = MIN(map->consumed, sizeof(bytes));
	ssize_t length = pread(map->descriptor, bytes, size, (off_t)(map->consumed - size));

	return hash_bytes(bytes, MAX(length, 0));
}

bool perf_map_refresh(struct perf_map *map)
{
	bool reopened = (map->descriptor < 0 || !map->seen.st_nlink) && try_to_open(map);
	struct stat before = map->seen;

	if (map->descriptor < 0 || fstat(map->descriptor, &map->seen))
		return false;
	if (!reopened && map->seen.st_size == before.st_size &&
	    !memcmp(&map->seen.st_mtim, &before.st_mtim, sizeof(before.st_mtim)))
		return false;

	bool replaced = map->consumed && (reopened || fingerprint(map) != map->fingerprint);
	AUTO_FREE char *buffer = xreallocarray(NULL, READ_SIZE, 1);
	uint64_t size = map->seen.st_size;

	if (replaced)
		forget_entries(map);
	if (size > map->consumed + MAX_BYTES_PER_REFRESH) {
		map->consumed = size - MAX_BYTES_PER_REFRESH;
		map->in_long_line = true;
	}
	while (map->consumed < size && read_lines(map, buffer))
		continue;
	map->fingerprint = fingerprint(map);
	return replaced;
}

static char *read_name(const struct perf_map *map, uint64_t offset)
{
	char name[MAX_NAME_BYTES + 1] = "";

	if (pread(map->descriptor, name, MAX_NAME_BYTES, (off_t)offset) <= 0)
		return NULL;
	name[strcspn(name, "\r\n")] = '\0';
	return demangle(name);
}

char *perf_map_find(const struct perf_map *map, uint64_t address, uint64_t *searched)
{
	uint64_t from = *searched;

	*searched = map->entry_count;
	for (size_t b = map->blocks.count; b--;) {
		const struct block *block = map->blocks.items[b];

		if (block->first + block->count <= from)
			break;
		if (address < block->low || address >= block->high)
			continue;
		for (size_t i = block->count; i-- && block->first + i >= from;) {
			const struct entry *entry = &block->entries[i];

			if (address - entry->start < entry->size)
				return read_name(map, block->file_offset + entry->name_offset);
		}
	}
	return NULL;
}

size_t perf_map_bytes(const struct perf_map *map)
{
	return map->blocks.count * sizeof(struct block);
}
