#include "host/proc_text.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "host/maps_line.h"
#include "host/text_file.h"

static uint64_t read_per_cpu_free_bytes(void)
{
	uint64_t pages = 0;

	FOR_EACH_LINE(text, "/proc/zoneinfo")
		pages += line_number(text.line + strspn(text.line, " "), "count");
	return pages * getpagesize();
}

void proc_read_meminfo(uint64_t counters[MEMORY_COUNTERS])
{
	static const char *const keys[MEMORY_COUNTERS] = {
		[MEMORY_TOTAL] = "MemTotal",
		[MEMORY_FREE] = "MemFree",
		[MEMORY_BUFFERS] = "Buffers",
		[MEMORY_CACHED] = "Cached",
		[MEMORY_MAPPED] = "Mapped",
		[MEMORY_SHMEM] = "Shmem",
		[MEMORY_RECLAIMABLE_SLAB] = "SReclaimable",
		[MEMORY_UNRECLAIMABLE_SLAB] = "SUnreclaim",
		[MEMORY_KERNEL_STACKS] = "KernelStack",
		[MEMORY_PAGE_TABLES] = "PageTables",
		[MEMORY_SECONDARY_PAGE_TABLES] = "SecPageTables",
		[MEMORY_VMALLOC] = "VmallocUsed",
		[MEMORY_PER_CPU] = "Percpu",
		[MEMORY_ZSWAP] = "Zswap",
		[MEMORY_HUGETLB] = "Hugetlb",
	};

	memset(counters, 0, MEMORY_COUNTERS * sizeof(*counters));
	FOR_EACH_LINE(text, "/proc/meminfo")
		for (enum memory_counter counter = 0; counter < MEMORY_COUNTERS; counter++)
			if (keys[counter])
				counters[counter] += line_number(text.line, keys[counter]) * KIB;
	counters[MEMORY_PER_CPU_FREE] = read_per_cpu_free_bytes();
}

/* A main thread that has exited shows no memory, while the others run on. */
static void find_live_thread(uint32_t pid, struct proc_status *status)
{
	int descriptor = procfs_open(pid, "task", O_RDONLY | O_DIRECTORY);
	AUTO_CLOSEDIR DIR *threads = descriptor < 0 ? NULL : fdopendir(descriptor);
	struct proc_status other;

	for (struct dirent *entry; threads && !status->has_memory && (entry = readdir(threads));)
		if (procfs_read_status(strtoul(entry->d_name, NULL, 10), &other) &&
		    other.has_memory)
			*status = other;
}

/* Returns the length. */
static size_t read_start(uint32_t pid, const char *name, char *text, size_t size)
{
	AUTO_CLOSE int descriptor = procfs_open(pid, name, O_RDONLY);
	ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, size - 1);

	text[MAX(length, 0)] = '\0';
	return MAX(length, 0);
}

bool proc_read_status(uint32_t pid, struct proc_status *status)
{
	if (!procfs_read_status(pid, status))
		return false;
	if (status->zombie)
		find_live_thread(pid, status);

	size_t length = read_start(pid, "comm", status->comm, sizeof(status->comm));

	if (length)
		status->comm[length - 1] = '\0';
	return true;
}

char *proc_read_cmdline(uint32_t thread)
{
	char text[CMDLINE_BYTES + 1];
	size_t length = read_start(thread, "cmdline", text, sizeof(text));

	/* A program that sets its own title pads it. */
	while (length && (!text[length - 1] || text[length - 1] == ' '))
		text[--length] = '\0';
	for (size_t i = 0; i < length; i++)
		if (!text[i])
			text[i] = ' ';
	return xstrdup(text);
}

/* maps shows a newline as \012, but a name may also hold that very text; the link tells. */
static char *exact_name(uint32_t thread, const struct vma_info *vma)
{
	char exact[PATH_MAX + sizeof(" (deleted)")];

	if (strchr(vma->name, '\n') && procfs_mapped_name(thread, vma, exact, sizeof(exact)))
		return xstrdup(exact);
	return xasprintf("%.*s", EVENT_TEXT_MAX, vma->name);
}

static void parse_detail(struct listed_vma *vma, const char *line)
{
	const char *flags = line_value(line, "VmFlags");

	vma->present_bytes += (line_number(line, "Rss") + line_number(line, "Shared_Hugetlb") +
			       line_number(line, "Private_Hugetlb")) *
			      KIB;
	vma->swapped_bytes += line_number(line, "Swap") * KIB;
	vma->pss_bytes += line_number(line, "Pss") * KIB;
	if (flags)
		vma->info.flags |= maps_line_flags(flags) & VMA_HUGETLB;
}

bool proc_read_vmas(uint32_t thread, bool sized, struct vma_list *list)
{
	CLEANUP(text_file_close)
	struct text_file text = text_file_open("/proc/%u/%s", thread, sized ? "smaps" : "maps");
	struct listed_vma *current = NULL;
	uint64_t end = 0;

	list->sized = sized;
	while (text_file_next(&text)) {
		if (text.line[0] >= 'A' && text.line[0] <= 'Z') {
			if (current)
				parse_detail(current, text.line);
			continue;
		}

		struct vma_info vma = { 0 };

		current = NULL;
		maps_line_mapping(text.line, &vma);
		/* Past the limit lies [vsyscall]. A VMA that grew between two reads comes again. */
		if (!vma.name || vma.end > ADDRESS_LIMIT || vma.end <= end)
			continue;
		vma.name = exact_name(thread, &vma);
		vma.offset += vma.flags & VMA_FILE ? MAX(vma.start, end) - vma.start : 0;
		vma.start = MAX(vma.start, end);
		end = vma.end;
		ARRAY_PUSH(&list->vmas, (struct listed_vma){ .info = vma });
		current = &list->vmas.items[list->vmas.count - 1];
	}
	return text.stream;
}

void vma_list_clear(struct vma_list *list)
{
	ARRAY_FOR_EACH(vma, &list->vmas)
		free((void *)vma->info.name);
	ARRAY_FREE(&list->vmas);
}
