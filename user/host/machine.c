#include "host/machine.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "host/text_file.h"

#define HUGE_PAGE_SETTINGS "/sys/kernel/mm/transparent_hugepage"

uint64_t host_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

bool host_read_line(char *line, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	AUTO_FCLOSE FILE *file = fopen(path, "re");

	if (!file || !fgets(line, (int)size, file)) {
		line[0] = '\0';
		return false;
	}
	line[strcspn(line, "\n")] = '\0';
	return true;
}

uint64_t host_max_map_count(void)
{
	char line[32];

	host_read_line(line, sizeof(line), "/proc/sys/vm/max_map_count");
	return strtoull(line, NULL, 10);
}

static uint64_t number_after(const char *line, const char *label)
{
	const char *found = strstr(line, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

uint64_t host_physical_limit(void)
{
	/* Where that file is hidden: the size of RAM, and room for the holes in it. */
	uint64_t end_page = sysconf(_SC_PHYS_PAGES) + 4 * GIB / getpagesize();
	uint64_t spanned = 0;
	uint64_t limit = GIB;

	FOR_EACH_LINE(zones, "/proc/zoneinfo") {
		const char *line = zones.line;

		spanned = number_after(line, " spanned ") ?: spanned;
		if (strstr(line, " start_pfn:"))
			end_page = MAX(end_page, number_after(line, " start_pfn:") + spanned);
	}
	while (limit < end_page * getpagesize())
		limit *= 2;
	return limit;
}

bool host_maps_anonymous_batches(void)
{
	CLEANUP(globfree) glob_t sizes = { 0 };
	char line[128];

	host_read_line(line, sizeof(line), HUGE_PAGE_SETTINGS "/hpage_pmd_size");

	uint64_t whole_table_kib = strtoull(line, NULL, 10) / KIB;

	glob(HUGE_PAGE_SETTINGS "/hugepages-*kB/enabled", 0, NULL, &sizes);
	for (size_t i = 0; i < sizes.gl_pathc; i++)
		if (number_after(sizes.gl_pathv[i], "hugepages-") < whole_table_kib &&
		    host_read_line(line, sizeof(line), "%s", sizes.gl_pathv[i]) &&
		    !strstr(line, "[never]"))
			return true;
	return false;
}

static bool is_called_heap(const void *start)
{
	FOR_EACH_LINE(maps, "/proc/self/maps")
		if (strtoull(maps.line, NULL, 16) == (uintptr_t)start)
			return strstr(maps.line, "[heap]");
	return false;
}

/* Asks by example: a page that starts exactly at our own break. */
bool host_heap_takes_neighbours(void)
{
	size_t page_size = getpagesize();
	uintptr_t heap_end = (uintptr_t)sbrk(0);

	sbrk((intptr_t)(align_up(heap_end, page_size) - heap_end));

	void *neighbour = mmap(sbrk(0), page_size, PROT_NONE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (neighbour == MAP_FAILED)
		return false;

	bool taken = is_called_heap(neighbour);

	munmap(neighbour, page_size);
	return taken;
}

/* The kernel gives out the lowest free number, so that tells how many are in use. */
bool host_has_descriptors(unsigned count)
{
	int lowest = open("/", O_PATH | O_CLOEXEC);

	if (lowest >= 0)
		close(lowest);
	return lowest >= 0 && (long)lowest + count <= sysconf(_SC_OPEN_MAX);
}

uint64_t host_available_bytes(void)
{
	FOR_EACH_LINE(each, "/proc/meminfo")
		if (line_value(each.line, "MemAvailable"))
			return line_number(each.line, "MemAvailable") * KIB;
	return 0;
}

uint32_t host_jiffy_ns(void)
{
	struct timespec resolution = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	return resolution.tv_nsec;
}

bool host_filters_return_probes(void)
{
	struct utsname host;

	uname(&host);

	bool is_at_least_6_11 = strverscmp(host.release, "6.11") >= 0;

	return is_at_least_6_11 && strverscmp(host.release, "6.13.3") < 0 &&
	       (strverscmp(host.release, "6.12.14") < 0 || strverscmp(host.release, "6.13") >= 0);
}
