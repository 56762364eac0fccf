#include "engine/live/renames.h"

#include <limits.h>

#include "host/procfs.h"

void mapped_files_clear(struct mapped_files *files)
{
	ARRAY_FREE(&files->addresses);
}

static bool can_be_renamed(const struct vma_info *vma)
{
	return vma->flags & VMA_FILE && vma->name[0] == '/' && !(vma->flags & VMA_DELETED);
}

static uint64_t identity_of(const struct vma_info *vma)
{
	return hash_combine(hash_text(vma->name), vma->inode);
}

/* A VMA that goes is noticed when its address is next looked up. */
void mapped_files_note_change(struct mapped_files *files, const struct vmas_event *change)
{
	for (uint32_t i = 0; i < change->count; i++)
		if (change->vmas[i].flags & VMA_FILE)
			files->listed = false;
}

static void list_files(struct mapped_files *files, const struct model *mirror, uint32_t pid)
{
	struct id_map seen = { 0 };

	files->addresses.count = 0;
	for (struct vma_info vma = { 0 }; mirror_next_vma(mirror, pid, vma.end, &vma);)
		if (can_be_renamed(&vma) && !id_map_put(&seen, identity_of(&vma), files))
			ARRAY_PUSH(&files->addresses, vma.start);
	id_map_clear(&seen, NULL);
	files->listed = true;
}

bool mapped_files_renamed(struct mapped_files *files, const struct model *mirror,
			  const struct kernel_counts *process, struct id_map *confirmed)
{
	uint64_t earlier_mismatches = files->mismatches;
	char name[PATH_MAX];
	struct vma_info vma;

	if (!files->listed)
		list_files(files, mirror, process->pid);
	files->mismatches = 0;
	ARRAY_FOR_EACH(address, &files->addresses) {
		if (!mirror_next_vma(mirror, process->pid, *address, &vma) ||
		    vma.start != *address || !can_be_renamed(&vma))
			files->listed = false;
		else if (id_map_get(confirmed, identity_of(&vma)) ||
			 !procfs_mapped_name(process->live_tid, &vma, name, sizeof(name)))
			continue;
		else if (strcmp(name, vma.name) == 0)
			id_map_put(confirmed, identity_of(&vma), files);
		else
			files->mismatches += hash_combine(identity_of(&vma), hash_text(name));
	}
	return files->mismatches && files->mismatches != earlier_mismatches;
}
