#include "host/pagemap.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/macros.h"

/* From linux/fs.h, which in Debian 12 is too old for them. */
struct scan_region {
	uint64_t start, end, categories;
};

struct scan_request {
	uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
	uint64_t inverted, all_of, any_of, returned;
};

#define SCAN_PAGEMAP _IOWR('f', 16, struct scan_request)
#define CATEGORY_PRESENT (1 << 3)
#define CATEGORY_SWAPPED (1 << 4)
#define CATEGORY_ZERO (1 << 5)

#define REGIONS_AT_ONCE 64

bool pagemap_read(int pagemap, uint64_t address, uint64_t *entries, size_t count)
{
	size_t size = count * sizeof(*entries);
	uint64_t offset = address / getpagesize() * sizeof(*entries);

	return pread(pagemap, entries, size, (off_t)offset) == (ssize_t)size;
}

/* Returns how many regions of such pages it found, or -1. */
static int search(int pagemap, struct scan_request request, struct scan_region *regions,
		  size_t count)
{
	request.size = sizeof(request);
	request.regions = (uintptr_t)regions;
	request.region_count = count;
	request.returned = request.any_of;
	return ioctl(pagemap, SCAN_PAGEMAP, &request);
}

bool pagemap_can_search(void)
{
	AUTO_CLOSE int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	struct scan_region region;

	return search(pagemap, (struct scan_request){ .end = getpagesize() }, &region, 1) >= 0;
}

uint64_t pagemap_skip_absent(int pagemap, uint64_t start, uint64_t end)
{
	const struct scan_request request = { .start = start,
					      .end = end,
					      .max_pages = 1,
					      .any_of = CATEGORY_PRESENT | CATEGORY_SWAPPED };
	struct scan_region region = { 0 };
	int found = search(pagemap, request, &region, 1);

	if (found < 0)
		return start;
	return found ? region.start : end;
}

void pagemap_clear_zero_pages(int pagemap, uint64_t address, uint64_t *entries, size_t count)
{
	size_t page_size = getpagesize();
	struct scan_request request = { .start = address,
					.end = address + count * page_size,
					.any_of = CATEGORY_ZERO };
	struct scan_region regions[REGIONS_AT_ONCE] = { 0 };

	for (int found = REGIONS_AT_ONCE; found == REGIONS_AT_ONCE;) {
		found = search(pagemap, request, regions, REGIONS_AT_ONCE);
		for (int i = 0; i < found; i++) {
			memset(entries + (regions[i].start - address) / page_size, 0,
			       (regions[i].end - regions[i].start) / page_size * sizeof(*entries));
			request.start = regions[i].end;
		}
	}
}
