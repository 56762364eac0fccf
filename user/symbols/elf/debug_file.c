#include "symbols/elf/debug_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <lzma.h>
#include <string.h>
#include <sys/mman.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "symbols/elf/target_file.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_CHECKSUMMED_BYTES (256 * MIB)
#define MAX_EMBEDDED_BYTES (32 * MIB)
#define BLOCK_BYTES (64 * KIB)

struct search {
	struct build_id id;
	uint32_t checksum; /* from the debug link; it counts only where there is no build id */
	ARRAY(char *) paths;
};

static void add_build_id_path(struct search *search)
{
	char hex[2 * sizeof(search->id.bytes) + 1];

	if (!search->id.size)
		return;
	for (size_t i = 0; i < search->id.size; i++)
		snprintf(hex + 2 * i, 3, "%02x", search->id.bytes[i]);
	ARRAY_PUSH(&search->paths,
		   xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2));
}

/* A debug link is a file name, padding, and the file's CRC-32. */
static void add_link_paths(struct search *search, const struct elf_file *binary, const char *path)
{
	const GElf_Shdr *section = elf_file_section(binary, ".gnu_debuglink");
	size_t size = 0;
	AUTO_FREE char *name =
		section ? (char *)elf_file_load_section(binary, section, PATH_MAX, &size) : NULL;

	if (!name || strnlen(name, size) + sizeof(search->checksum) >= size || strchr(name, '/'))
		return;
	memcpy(&search->checksum, name + size - sizeof(search->checksum), sizeof(search->checksum));

	AUTO_FREE char *copy = xstrdup(path);
	const char *directory = dirname(copy);

	ARRAY_PUSH(&search->paths, xasprintf("%s/%s", directory, name));
	ARRAY_PUSH(&search->paths, xasprintf("%s/.debug/%s", directory, name));
	ARRAY_PUSH(&search->paths, xasprintf(DEBUG_DIRECTORY "%s/%s", directory, name));
}

static bool has_checksum(int descriptor, uint32_t expected)
{
	AUTO_FREE uint8_t *block = xcalloc(BLOCK_BYTES, 1);
	uLong checksum = 0;
	ssize_t length;

	for (size_t at = 0; at < MAX_CHECKSUMMED_BYTES; at += (size_t)length) {
		length = pread(descriptor, block, BLOCK_BYTES, (off_t)at);
		if (length <= 0)
			return checksum == expected;
		checksum = crc32(checksum, block, (uInt)length);
	}
	return false;
}

static bool is_wanted(const struct search *search, const struct elf_file *candidate)
{
	/* A link may bear the binary's own name, and then leads to the binary first. */
	if (!elf_file_section(candidate, ".symtab") &&
	    !elf_file_section(candidate, ".debug_frame") &&
	    !elf_file_section(candidate, ".debug_str") &&
	    !elf_file_section(candidate, ".debug_info"))
		return false;
	if (!search->id.size)
		return has_checksum(candidate->descriptor, search->checksum);

	struct build_id id = elf_file_build_id(candidate);

	return id.size == search->id.size && !memcmp(id.bytes, search->id.bytes, id.size);
}

static struct elf_file *search_root(const struct search *search, uint32_t pid)
{
	ARRAY_FOR_EACH(path, &search->paths) {
		struct elf_file *candidate = elf_file_open(target_file_open(pid, *path));

		if (candidate && is_wanted(search, candidate))
			return candidate;
		elf_file_close(candidate);
	}
	return NULL;
}

static struct elf_file *run_search(struct search *search, uint32_t pid)
{
	struct elf_file *found = search_root(search, pid) ?: search_root(search, OWN_ROOT);

	ARRAY_FOR_EACH(candidate, &search->paths)
		free(*candidate);
	ARRAY_FREE(&search->paths);
	return found;
}

struct elf_file *debug_file_open(const struct elf_file *binary, const char *path, uint32_t pid)
{
	struct search search = { .id = elf_file_build_id(binary) };

	add_build_id_path(&search);
	add_link_paths(&search, binary, path);
	return run_search(&search, pid);
}

/* The link is a path, which is returned to be freed, a NUL and a build id. */
static char *read_shared_link(const struct elf_file *debug, struct build_id *id)
{
	const GElf_Shdr *section = elf_file_section(debug, ".gnu_debugaltlink");
	size_t size = 0;
	char *link =
		section ? (char *)elf_file_load_section(debug, section, PATH_MAX, &size) : NULL;
	size_t id_size = link ? saturating_subtract(size, strnlen(link, size) + 1) : 0;

	id->size = id_size <= sizeof(id->bytes) ? id_size : 0;
	if (id->size)
		memcpy(id->bytes, link + size - id_size, id_size);
	return link;
}

struct build_id debug_file_shared_id(const struct elf_file *debug)
{
	struct build_id id;

	free(read_shared_link(debug, &id));
	return id;
}

struct elf_file *debug_file_open_shared(const struct elf_file *debug, const char *path,
					uint32_t pid)
{
	struct search search = { 0 };
	AUTO_FREE char *link = read_shared_link(debug, &search.id);

	if (!search.id.size)
		return NULL;

	AUTO_FREE char *copy = xstrdup(path);

	add_build_id_path(&search);
	ARRAY_PUSH(&search.paths,
		   *link == '/' ? xstrdup(link) : xasprintf("%s/%s", dirname(copy), link));
	return run_search(&search, pid);
}

static bool unpack_into(int file, const uint8_t *packed, size_t size)
{
	AUTO_FREE uint8_t *block = xcalloc(BLOCK_BYTES, 1);
	lzma_stream stream = { .next_in = packed, .avail_in = size };
	lzma_ret result = lzma_stream_decoder(&stream, 4 * MAX_EMBEDDED_BYTES, 0);

	while (result == LZMA_OK && stream.total_out < MAX_EMBEDDED_BYTES) {
		stream.next_out = block;
		stream.avail_out = BLOCK_BYTES;
		result = lzma_code(&stream, LZMA_FINISH);
		if (write(file, block, stream.next_out - block) != stream.next_out - block)
			result = LZMA_MEM_ERROR;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

struct elf_file *debug_file_open_embedded(const struct elf_file *binary)
{
	const GElf_Shdr *section = elf_file_section(binary, ".gnu_debugdata");
	size_t size = 0;
	AUTO_FREE uint8_t *packed =
		section ? elf_file_load_section(binary, section, MAX_EMBEDDED_BYTES, &size) : NULL;
	AUTO_CLOSE int file = packed ? memfd_create("debugdata", MFD_CLOEXEC) : -1;

	return file >= 0 && unpack_into(file, packed, size)
		       ? elf_file_open(fcntl(file, F_DUPFD_CLOEXEC, 0))
		       : NULL;
}
