#include "symbols/elf/archive.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/macros.h"

#define SIGNATURE 0x04034b50
#define STORED 0
#define MAX_ENTRIES 65535
#define MAX_LIBRARY_BYTES (128 * MIB)

struct __attribute__((packed)) local_header {
	uint32_t signature;
	uint16_t version, flags, method, time, date;
	uint32_t checksum, packed_size, size;
	uint16_t name_size, extra_size;
};

/* An entry whose sizes come only after it ends the search; aligning tools write them in front. */
bool archive_find(int archive, uint64_t offset, struct archive_entry *entry)
{
	struct local_header header;
	char path[PATH_MAX] = "";
	uint64_t at = 0;

	for (int count = 0; count < MAX_ENTRIES && at <= offset; count++) {
		if (pread(archive, &header, sizeof(header), (off_t)at) != sizeof(header) ||
		    header.signature != SIGNATURE)
			return false;
		entry->start = at + sizeof(header) + header.name_size + header.extra_size;
		entry->size = header.packed_size;
		if (offset - entry->start < entry->size) {
			bool is_named = header.name_size < sizeof(path) &&
					pread(archive, path, header.name_size,
					      (off_t)(at + sizeof(header))) > 0;

			snprintf(entry->name, sizeof(entry->name), "%s", basename(path));
			return is_named && header.method == STORED;
		}
		at = entry->start + entry->size;
	}
	return false;
}

int archive_extract(int archive, const struct archive_entry *entry)
{
	int copy = entry->size <= MAX_LIBRARY_BYTES ? memfd_create("library", MFD_CLOEXEC) : -1;
	off_t start = (off_t)entry->start;

	if (copy < 0 || sendfile(copy, archive, &start, entry->size) == (ssize_t)entry->size)
		return copy;
	close(copy);
	return -1;
}
