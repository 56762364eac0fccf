#include "host/proc_text.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "host/procfs.h"

#define DELETED_SUFFIX " (deleted)"

/* A file that is read line by line; one that cannot be opened has none. */
struct text {
	FILE *file;
	char *line;
	size_t capacity;
};

#define AUTO_TEXT CLEANUP(close_text) struct text

static struct text open_text(uint32_t pid, const char *name)
{
	int descriptor = procfs_open(pid, name, O_RDONLY);

	return (struct text){ .file = descriptor < 0 ? NULL : fdopen(descriptor, "r") };
}

static void close_text(struct text *text)
{
	cleanup_stream(&text->file);
	free(text->line);
}

static bool next_line(struct text *text)
{
	if (!text->file || getline(&text->line, &text->capacity, text->file) < 0)
		return false;
	*strchrnul(text->line, '\n') = '\0';
	return true;
}

/* What follows "@key:" at the start of the line, or NULL. */
static const char *value_of(const char *line, const char *key)
{
	size_t length = strlen(key);

	return strncmp(line, key, length) == 0 && line[length] == ':' ? line + length + 1 : NULL;
}

/* 0 unless the line has that key. */
static uint64_t number_of(const char *line, const char *key)
{
	const char *value = value_of(line, key);

	return value ? strtoull(value, NULL, 10) : 0;
}

static uint64_t read_per_cpu_free_bytes(void)
{
	AUTO_TEXT text = { .file = fopen("/proc/zoneinfo", "re") };
	uint64_t pages = 0;

	while (next_line(&text))
		pages += number_of(text.line + strspn(text.line, " "), "count");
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
	AUTO_TEXT text = { .file = fopen("/proc/meminfo", "re") };

	memset(counters, 0, MEMORY_COUNTERS * sizeof(*counters));
	while (next_line(&text))
		for (enum memory_counter counter = 0; counter < MEMORY_COUNTERS; counter++)
			if (keys[counter])
				counters[counter] += number_of(text.line, keys[counter]) * KIB;
	counters[MEMORY_PER_CPU_FREE] = read_per_cpu_free_bytes();
}

static bool read_thread_status(uint32_t thread, struct proc_status *status)
{
	AUTO_TEXT text = open_text(thread, "status");

	*status = (struct proc_status){ .thread = thread };
	while (next_line(&text)) {
		status->process += number_of(text.line, "Tgid");
		status->parent += number_of(text.line, "PPid");
		status->vm_bytes += number_of(text.line, "VmSize") * KIB;
		status->resident_bytes += number_of(text.line, "VmRSS") * KIB;
		status->swapped_bytes += number_of(text.line, "VmSwap") * KIB;
		status->page_table_bytes += number_of(text.line, "VmPTE") * KIB;
		status->has_memory |= value_of(text.line, "VmSize") != NULL;
		status->zombie |= value_of(text.line, "State") && strstr(text.line, "\tZ");
	}
	return status->process;
}

/* A main thread that has exited shows no memory, while the others run on. */
static void find_live_thread(uint32_t pid, struct proc_status *status)
{
	int descriptor = procfs_open(pid, "task", O_RDONLY | O_DIRECTORY);
	AUTO_CLOSEDIR DIR *threads = descriptor < 0 ? NULL : fdopendir(descriptor);
	struct proc_status other;

	for (struct dirent *entry; threads && !status->has_memory && (entry = readdir(threads));)
		if (read_thread_status(strtoul(entry->d_name, NULL, 10), &other) &&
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
	if (!read_thread_status(pid, status))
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
static char *decode_name(uint32_t thread, const struct vma_info *vma, char *name)
{
	char exact[PATH_MAX + sizeof(DELETED_SUFFIX)];
	char *escape = strstr(name, "\\012");

	if (escape && procfs_mapped_name(thread, vma, exact, sizeof(exact)))
		return xstrdup(exact);
	for (; escape; escape = strstr(escape, "\\012")) {
		*escape = '\n';
		memmove(escape + 1, escape + 4, strlen(escape + 4) + 1);
	}
	name[strnlen(name, EVENT_TEXT_MAX)] = '\0';
	return xstrdup(name);
}

static struct vma_info parse_vma(uint32_t thread, char *text)
{
	struct vma_info vma = { .start = strtoull(text, &text, 16) };

	vma.end = strtoull(text + 1, &text, 16);
	vma.flags = (text[1] == 'r' ? VMA_READ : 0) | (text[2] == 'w' ? VMA_WRITE : 0) |
		    (text[3] == 'x' ? VMA_EXEC : 0) | (text[4] == 's' ? VMA_SHARED : 0);
	vma.offset = strtoull(text + strlen(" rwxp"), &text, 16);

	uint32_t major = strtoul(text, &text, 16);
	uint32_t minor = strtoul(text + 1, &text, 16);

	vma.device = DEVICE_NUMBER(major, minor);
	vma.inode = strtoull(text, &text, 10);
	vma.name = decode_name(thread, &vma, text + strspn(text, " "));

	size_t length = strlen(vma.name), suffix = strlen(DELETED_SUFFIX);

	if (vma.device || vma.inode)
		vma.flags |= VMA_FILE;
	if (length > suffix && strcmp(vma.name + length - suffix, DELETED_SUFFIX) == 0)
		vma.flags |= VMA_DELETED;
	return vma;
}

static void parse_detail(struct listed_vma *vma, const char *line)
{
	const char *flags = value_of(line, "VmFlags");

	vma->present_bytes += (number_of(line, "Rss") + number_of(line, "Shared_Hugetlb") +
			       number_of(line, "Private_Hugetlb")) *
			      KIB;
	vma->swapped_bytes += number_of(line, "Swap") * KIB;
	vma->pss_bytes += number_of(line, "Pss") * KIB;
	if (flags && strstr(flags, " ht"))
		vma->info.flags |= VMA_HUGETLB;
}

bool proc_read_vmas(uint32_t thread, bool sized, struct vma_list *list)
{
	AUTO_TEXT text = open_text(thread, sized ? "smaps" : "maps");
	struct listed_vma *current = NULL;
	uint64_t end = 0;

	list->sized = sized;
	while (next_line(&text)) {
		if (text.line[0] >= 'A' && text.line[0] <= 'Z') {
			if (current)
				parse_detail(current, text.line);
			continue;
		}

		struct vma_info vma = parse_vma(thread, text.line);

		current = NULL;
		/* Past the limit lies [vsyscall]. A VMA that grew between two reads comes again. */
		if (vma.end > ADDRESS_LIMIT || vma.end <= end) {
			free((void *)vma.name);
			continue;
		}
		vma.offset += vma.flags & VMA_FILE ? MAX(vma.start, end) - vma.start : 0;
		vma.start = MAX(vma.start, end);
		end = vma.end;
		ARRAY_PUSH(&list->vmas, (struct listed_vma){ .info = vma });
		current = &list->vmas.items[list->vmas.count - 1];
	}
	return text.file;
}

void vma_list_clear(struct vma_list *list)
{
	ARRAY_FOR_EACH(vma, &list->vmas)
		free((void *)vma->info.name);
	ARRAY_FREE(&list->vmas);
}
