#include "host/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "host/machine.h"
#include "host/pagemap.h"
#include "host/text_file.h"

#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000
/* In /proc/PID/stat, counting from the command's name. */
#define FIELDS_BEFORE_FLAGS 7

int procfs_open(uint32_t pid, const char *name, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	return open(path, flags | O_CLOEXEC);
}

bool procfs_read_status(uint32_t thread, struct proc_status *status)
{
	*status = (struct proc_status){ .thread = thread, .inner_pid = thread };
	FOR_EACH_LINE(text, "/proc/%u/status", thread) {
		const char *last_field = strrchr(text.line, '\t');

		status->process += line_number(text.line, "Tgid");
		status->parent += line_number(text.line, "PPid");
		status->vm_bytes += line_number(text.line, "VmSize") * KIB;
		status->resident_bytes += line_number(text.line, "VmRSS") * KIB;
		status->peak_bytes += line_number(text.line, "VmHWM") * KIB;
		status->swapped_bytes += line_number(text.line, "VmSwap") * KIB;
		status->page_table_bytes += line_number(text.line, "VmPTE") * KIB;
		status->has_memory |= line_value(text.line, "VmSize") != NULL;
		status->zombie |= line_value(text.line, "State") && strstr(text.line, "\tZ");
		status->threads += line_number(text.line, "Threads");
		if (last_field && line_value(text.line, "NSpid"))
			status->inner_pid = strtoul(last_field, NULL, 10);
		if (last_field && line_value(text.line, "Uid"))
			status->user = strtoul(last_field, NULL, 10);
	}
	return status->process;
}

static unsigned long task_flags(pid_t pid)
{
	char line[256];

	host_read_line(line, sizeof(line), "/proc/%d/stat", pid);

	const char *field = strrchr(line, ')');

	for (int skipped = 0; field && skipped < FIELDS_BEFORE_FLAGS; skipped++)
		field = strchr(field + 1, ' ');
	return field ? strtoul(field, NULL, 10) : PF_EXITING;
}

int procfs_check_namespace(struct error *error)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, NULL, 10) == getpid())
		return 0;
	return error_set(error, "/proc does not show this pid namespace; mount its own with "
				"'mount -t proc proc /proc', or use unshare --mount-proc");
}

int procfs_check_target(pid_t pid, struct error *error)
{
	struct proc_status status;

	if (pid == getpid())
		return error_set(error, "pid %d is vmbpf itself: give another", pid);
	if (!procfs_read_status(pid, &status))
		return error_set(
			error, "no such process: pid %d; find the right one with pgrep or ps", pid);
	if (status.process != (uint32_t)pid)
		return error_set(error,
				 "%d is a thread: trace its process with -p %d, and pick the "
				 "thread with --tid %d",
				 pid, status.process, pid);
	if (task_flags(pid) & PF_KTHREAD)
		return error_set(
			error,
			"process %d is a kernel thread, which has no address space: give another",
			pid);
	/* A main thread that has exited has no memory, while the others run on. */
	if (status.threads <= 1 && !status.has_memory)
		return error_set(error, "process %d has exited: give the pid of a running one",
				 pid);
	return 0;
}

uint32_t procfs_live_thread(uint32_t pid)
{
	if (!(task_flags((pid_t)pid) & PF_EXITING))
		return pid;

	AUTO_FREE char *path = xasprintf("/proc/%u/task", pid);
	AUTO_CLOSEDIR DIR *directory = opendir(path);

	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (tid && !(task_flags(tid) & PF_EXITING))
			return tid;
	}
	return 0;
}

bool procfs_resident_bytes(uint32_t tid, uint64_t *bytes)
{
	char line[256];
	char *after_size;

	if (!host_read_line(line, sizeof(line), "/proc/%u/statm", tid) ||
	    !strtoull(line, &after_size, 10))
		return false;
	*bytes = strtoull(after_size, NULL, 10) * getpagesize();
	return true;
}

bool procfs_has_own_page(uint32_t tid, uint64_t address)
{
	AUTO_CLOSE int pagemap = procfs_open(tid, "pagemap", O_RDONLY);
	uint64_t entry;

	return pagemap >= 0 && pagemap_read(pagemap, address, &entry, 1) &&
	       (entry & (PAGEMAP_PRESENT | PAGEMAP_EXCLUSIVE | PAGEMAP_FILE)) ==
		       (PAGEMAP_PRESENT | PAGEMAP_EXCLUSIVE);
}

bool procfs_mapped_name(uint32_t tid, const struct vma_info *vma, char *name, size_t size)
{
	char link[96];

	snprintf(link, sizeof(link), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, vma->start,
		 vma->end);

	ssize_t length = readlink(link, name, size);

	if (length < 0 || (size_t)length == size)
		return false;
	name[length] = '\0';
	return true;
}

bool procfs_title(uint32_t pid, char *title, size_t size)
{
	AUTO_CLOSE int file = procfs_open(pid, "cmdline", O_RDONLY);
	ssize_t length = read(file, title, size - 1);

	while (length > 0 && strchr(" ", title[length - 1]))
		length--;
	for (ssize_t i = 0; i < length; i++)
		title[i] = (char)(title[i] ?: ' ');
	title[MAX(length, 0)] = '\0';
	return length > 0;
}
