/* The files of a snapshot. Each is announced, and read, when a process is first seen to use it. */
#pragma once

#include "base/id_map.h"
#include "snapshot/elf_image.h"

struct catalog_file {
	struct snapshot_file_event about;
	bool opened;
	struct elf_image image;
};

struct catalog {
	struct range_request request; /* all but the file */
	struct id_map files;
	struct id_map in_memory, elsewhere; /* sets of devices */
};

void catalog_init(struct catalog *catalog, const struct range_request *request);
void catalog_deinit(struct catalog *catalog);

/* Of @vma, only the name, device and inode count. @thread is one of the process's. */
struct catalog_file *catalog_find(struct catalog *catalog, uint32_t thread,
				  const struct vma_info *vma);
/* Reads it as ELF, unless that has been done. */
void catalog_read_image(struct catalog *catalog, struct catalog_file *file, uint32_t thread,
			const struct vma_info *vma);

struct held_list {
	ARRAY(struct snapshot_held_event) files;
};

/* Adds the files in memory that the process has open, each once. */
void catalog_list_held(struct catalog *catalog, uint32_t thread, struct held_list *list);
