#include "snapshot/catalog.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "host/proc_text.h"
#include "host/procfs.h"
#include "host/text_file.h"
#include "symbols/elf/target_file.h"

#define ANONYMOUS_NAME "[anon]"
#define STAT_BLOCK_BYTES 512

static void add_device(struct id_map *set, uint32_t device)
{
	id_map_put(set, device, set);
}

void catalog_init(struct catalog *catalog, const struct range_request *request)
{
	/*
	 * Memfds, shared anonymous memory and System V segments lie on a tmpfs that is not listed.
	 */
	AUTO_CLOSE int example = memfd_create("example", MFD_CLOEXEC);
	struct stat status;

	*catalog = (struct catalog){ .request = *request };
	if (example >= 0 && fstat(example, &status) == 0)
		add_device(&catalog->in_memory,
			   DEVICE_NUMBER(major(status.st_dev), minor(status.st_dev)));
}

static void free_file(void *pointer)
{
	struct catalog_file *file = pointer;

	elf_image_clear(&file->image);
	free((void *)file->about.name);
	free(file);
}

void catalog_deinit(struct catalog *catalog)
{
	id_map_clear(&catalog->files, free_file);
	id_map_clear(&catalog->in_memory, NULL);
	id_map_clear(&catalog->elsewhere, NULL);
}

/* Not statfs, which would wait for a network or FUSE server. */
static void learn_mounts(struct catalog *catalog, uint32_t thread, uint32_t wanted)
{
	FOR_EACH_LINE(mounts, "/proc/%u/mountinfo", thread) {
		const char *line = mounts.line;
		const char *minor = strstr(line, " 0:");

		if (minor && (strstr(line, " - tmpfs ") || strstr(line, " - devtmpfs ")))
			add_device(&catalog->in_memory,
				   DEVICE_NUMBER(0, strtoul(minor + strlen(" 0:"), NULL, 10)));
		add_device(&catalog->elsewhere, wanted);
	}
}

static bool is_in_memory(struct catalog *catalog, uint32_t thread, uint32_t device)
{
	if (!device || DEVICE_MAJOR(device))
		return false;
	if (!id_map_get(&catalog->in_memory, device) && !id_map_get(&catalog->elsewhere, device))
		learn_mounts(catalog, thread, device);
	return id_map_get(&catalog->in_memory, device);
}

static void announce(const struct catalog *catalog, const struct catalog_file *file)
{
	struct event event = catalog->request.header;

	event.type = EVENT_SNAPSHOT_FILE;
	event.snapshot_file = file->about;
	event_send(catalog->request.sink, &event);
}

struct catalog_file *catalog_find(struct catalog *catalog, uint32_t thread,
				  const struct vma_info *vma)
{
	const char *name = *vma->name ? vma->name : ANONYMOUS_NAME;
	uint64_t key = hash_combine(hash_combine(hash_text(name), vma->device), vma->inode);
	struct catalog_file *file;

	for (; (file = id_map_get(&catalog->files, key)); key++)
		if (file->about.device == vma->device && file->about.inode == vma->inode &&
		    strcmp(file->about.name, name) == 0)
			return file;
	file = NEW(struct catalog_file);
	file->about = (struct snapshot_file_event){
		.id = catalog->files.count + 1,
		.device = vma->device,
		.inode = vma->inode,
		.in_memory = is_in_memory(catalog, thread, vma->device),
		.name = xstrdup(name),
		.problem = "",
	};
	id_map_put(&catalog->files, key, file);
	announce(catalog, file);
	return file;
}

void catalog_read_image(struct catalog *catalog, struct catalog_file *file, uint32_t thread,
			const struct vma_info *vma)
{
	if (file->opened)
		return;

	int descriptor = target_file_open_mapped(thread, vma);
	const char *problem = "it cannot be opened, so its sections are unknown";

	/* After a failure, the next process that maps it may be the way in. */
	file->opened = descriptor >= 0;
	catalog->request.file = file->about.id;
	if (file->opened)
		problem = elf_image_read(&file->image, descriptor, &catalog->request);
	if (strcmp(problem, file->about.problem) != 0) {
		file->about.problem = problem;
		announce(catalog, file);
	}
}

static void add_if_in_memory(struct catalog *catalog, uint32_t thread, int directory,
			     const char *link, struct id_map *seen, struct held_list *list)
{
	char name[PATH_MAX] = "";
	struct statx status;

	if (statx(directory, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO | STATX_BLOCKS,
		  &status) ||
	    !S_ISREG(status.stx_mode) || !status.stx_blocks)
		return;

	const struct vma_info file = {
		.device = DEVICE_NUMBER(status.stx_dev_major, status.stx_dev_minor),
		.inode = status.stx_ino,
		.name = name,
	};

	if (is_in_memory(catalog, thread, file.device) &&
	    readlinkat(directory, link, name, sizeof(name) - 1) > 0 &&
	    !id_map_put(seen, hash_combine(hash_u64(file.device), file.inode), seen))
		ARRAY_PUSH(&list->files, (struct snapshot_held_event){
						 catalog_find(catalog, thread, &file)->about.id,
						 status.stx_blocks * STAT_BLOCK_BYTES });
}

void catalog_list_held(struct catalog *catalog, uint32_t thread, struct held_list *list)
{
	int descriptor = procfs_open(thread, "fd", O_RDONLY | O_DIRECTORY);
	AUTO_CLOSEDIR DIR *links = descriptor < 0 ? NULL : fdopendir(descriptor);
	struct id_map seen = { 0 };

	for (struct dirent *entry; links && (entry = readdir(links));)
		if (entry->d_type == DT_LNK)
			add_if_in_memory(catalog, thread, descriptor, entry->d_name, &seen, list);
	id_map_clear(&seen, NULL);
}
