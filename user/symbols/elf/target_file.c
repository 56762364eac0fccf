#include "symbols/elf/target_file.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "event/io.h"

/* A handle is an O_PATH descriptor: it holds a file still for inspection without opening it. */
static int find_handle(uint32_t pid, const char *path)
{
	if (pid == OWN_ROOT)
		return open(path, O_PATH | O_CLOEXEC);

	AUTO_FREE char *root_path = xasprintf("/proc/%u/root", pid);
	AUTO_CLOSE int root = open(root_path, O_PATH | O_CLOEXEC);
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};

	return root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

/* Reading one of these can block or have an effect, though it looks regular. */
static bool is_kernel_file(int handle)
{
	struct statfs system;

	return fstatfs(handle, &system) || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC;
}

static int open_handle(int handle)
{
	struct stat status;

	if (handle < 0 || fstat(handle, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    is_kernel_file(handle))
		return -1;

	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", handle);

	/* Without O_NONBLOCK, a lease on the file would make us wait for its holder. */
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int target_file_open(uint32_t pid, const char *path)
{
	AUTO_CLOSE int handle = find_handle(pid, path);

	return open_handle(handle);
}

static bool has_inode_of(int handle, const struct vma_info *vma)
{
	struct stat status;

	if (handle < 0 || fstat(handle, &status) || status.st_ino != vma->inode)
		return false;
	/* overlayfs and btrfs show stat a made-up device, whose major number is 0. */
	return !major(status.st_dev) || !DEVICE_MAJOR(vma->device) ||
	       DEVICE_NUMBER(major(status.st_dev), minor(status.st_dev)) == vma->device;
}

/* An overlay of several file systems renumbers inodes too, which leaves only the name to go by. */
static bool is_renumbered(const char *link, int handle, const struct vma_info *vma)
{
	char name[PATH_MAX] = "";
	struct statfs system;

	return handle >= 0 && !fstatfs(handle, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC &&
	       readlink(link, name, sizeof(name) - 1) > 0 && !strcmp(name, vma->name);
}

static int open_by_name(uint32_t pid, const struct vma_info *vma)
{
	AUTO_CLOSE int handle = find_handle(pid, vma->name);

	return has_inode_of(handle, vma) ? open_handle(handle) : -1;
}

int target_file_open_mapped(uint32_t pid, const struct vma_info *vma)
{
	AUTO_FREE char *link = xasprintf("/proc/%u/map_files/%lx-%lx", pid, vma->start, vma->end);
	AUTO_CLOSE int handle = open(link, O_PATH | O_CLOEXEC);

	if (has_inode_of(handle, vma) || is_renumbered(link, handle, vma))
		return open_handle(handle);
	if (vma->flags & VMA_DELETED)
		return -1;

	int descriptor = open_by_name(pid, vma);

	return descriptor >= 0 ? descriptor : open_by_name(OWN_ROOT, vma);
}
