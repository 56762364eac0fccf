#include "snapshot/space_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "host/pagemap.h"
#include "host/procfs.h"

/* Without PAGEMAP_SCAN, reading this much empty space costs about as much as smaps does. */
#define SPARSE_BYTES GIB

/* The ELF file whose segments the latest VMAs were. */
struct placement {
	const struct catalog_file *file;
	uint64_t bias;
};

static void add_piece(struct scanned_space *space, struct snapshot_mapping_event mapping)
{
	ARRAY_PUSH(&space->pieces, (struct piece){ .mapping = mapping });
}

static void add_loaded_piece(struct scanned_space *space, const struct vma_info *vma, uint64_t end,
			     const struct placement *placement)
{
	add_piece(space,
		  (struct snapshot_mapping_event){ .start = vma->start,
						   .end = end,
						   .flags = vma->flags,
						   .file = placement->file->about.id,
						   .loaded = true,
						   .elf_address = vma->start - placement->bias });
}

/* Returns the end of the part of @vma that belongs to an ELF image; its start if there is none. */
static uint64_t place(struct placement *placement, const struct catalog_file *file,
		      const struct vma_info *vma)
{
	uint64_t bias = placement->bias;

	if (!(vma->flags & VMA_FILE)) {
		uint64_t end = placement->file ? elf_image_spill_end(&placement->file->image,
								     vma->start - bias)
					       : 0;

		return end ? MIN(end + bias, vma->end) : vma->start;
	}
	/* Two segments can share a page of the file, so a VMA alone is ambiguous. */
	if ((file != placement->file || !elf_image_fits(&file->image, vma, bias)) &&
	    !elf_image_find_bias(&file->image, vma, &bias))
		return vma->start;
	*placement = (struct placement){ file, bias };
	return vma->end;
}

static void add_pieces(struct scanned_space *space, struct placement *placement,
		       const struct catalog_file *file, const struct vma_info *vma)
{
	uint64_t split = place(placement, file, vma);

	if (placement->file && split > vma->start)
		add_loaded_piece(space, vma, split, placement);
	if (split < vma->end)
		add_piece(space, (struct snapshot_mapping_event){ .start = split,
								  .end = vma->end,
								  .flags = vma->flags,
								  .file = file->about.id });
}

/* Without frames, smaps tells how many of a VMA's pages are real, and its share of them. */
static void settle_by_smaps(struct piece *first, struct piece *end, const struct listed_vma *vma)
{
	uint64_t page_size = getpagesize(), present = vma->present_bytes / page_size;
	uint64_t exclusive = 0, others = 0;

	for (struct piece *piece = first; piece < end; piece++) {
		exclusive += piece->pages.exclusive;
		others += piece->pages.not_exclusive;
	}
	for (struct piece *piece = first; piece < end && exclusive + others > present; piece++) {
		piece->pages.zero_pages = MIN(exclusive + others - present, piece->pages.doubtful);
		others -= piece->pages.zero_pages;
	}

	uint64_t shared_bytes = vma->pss_bytes - MIN(exclusive * page_size, vma->pss_bytes);
	double share = others ? (double)shared_bytes / (double)(others * page_size) : 0;

	for (struct piece *piece = first; piece < end; piece++)
		piece->mapping.mean_share = (uint64_t)(MIN(share, 1) * SNAPSHOT_WHOLE_SHARE);
}

static void read_pieces(struct piece *first, struct piece *end, const struct page_source *source,
			const struct listed_vma *vma, bool sized)
{
	uint64_t enough =
		sized ? (vma->present_bytes + vma->swapped_bytes) / getpagesize() : UINT64_MAX;

	for (struct piece *piece = first; piece < end; piece++)
		page_list_read(&piece->pages, source, &piece->mapping, enough);
	if (!source->frames)
		settle_by_smaps(first, end, vma);
}

/* Only what runs is opened: a data file may be on a server that is slow to answer. */
static void read_images(struct catalog *catalog, uint32_t thread, const struct vma_list *list)
{
	ARRAY_FOR_EACH(vma, &list->vmas)
		if ((vma->info.flags & (VMA_FILE | VMA_EXEC | VMA_SHARED)) == (VMA_FILE | VMA_EXEC))
			catalog_read_image(catalog, catalog_find(catalog, thread, &vma->info),
					   thread, &vma->info);
}

static void read_vmas(struct catalog *catalog, const struct page_source *source, uint32_t thread,
		      const struct vma_list *list, struct scanned_space *space)
{
	struct placement placement = { 0 };

	read_images(catalog, thread, list);
	ARRAY_FOR_EACH(vma, &list->vmas) {
		size_t first = space->pieces.count;

		add_pieces(space, &placement, catalog_find(catalog, thread, &vma->info),
			   &vma->info);
		read_pieces(space->pieces.items + first, space->pieces.items + space->pieces.count,
			    source, vma, list->sized);
	}
}

/* smaps walks every page table once more, so it is read only for what nothing else tells. */
static bool needs_smaps(const struct space_scanner *scanner, const struct proc_status *status)
{
	return !scanner->source.frames || scanner->has_hugetlb ||
	       (!scanner->source.can_search &&
		status->vm_bytes > SPARSE_BYTES + 4 * status->resident_bytes);
}

int space_scan(const struct space_scanner *scanner, const struct proc_status *status,
	       struct scanned_space *space)
{
	/* Opened first: it stays with this address space, and so shows an exit or exec later. */
	AUTO_CLOSE int pagemap = procfs_open(status->thread, "pagemap", O_RDONLY);
	struct page_source source = scanner->source;
	struct vma_list list = { 0 };
	uint64_t entry;

	if (pagemap < 0 || !proc_read_vmas(status->thread, needs_smaps(scanner, status), &list))
		return errno == ENOENT ? ESRCH : errno;
	source.pagemap = pagemap;
	source.has_swap = status->swapped_bytes;
	read_vmas(scanner->catalog, &source, status->thread, &list, space);
	vma_list_clear(&list);
	if (space->pieces.count && pagemap_read(pagemap, 0, &entry, 1))
		return 0;
	scanned_space_clear(space);
	return ESRCH;
}

void space_scan_own_files(const struct space_scanner *scanner, struct scanned_space *space)
{
	AUTO_CLOSE int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	struct page_source source = scanner->source;
	struct vma_list list = { 0 };

	source.pagemap = pagemap;
	proc_read_vmas(getpid(), false, &list);
	ARRAY_FOR_EACH(vma, &list.vmas) {
		const struct vma_info *info = &vma->info;

		if (info->flags & VMA_FILE || strcmp(info->name, "[vdso]") == 0)
			add_piece(space, (struct snapshot_mapping_event){ .start = info->start,
									  .end = info->end });
	}
	vma_list_clear(&list);
	ARRAY_FOR_EACH(piece, &space->pieces)
		page_list_read(&piece->pages, &source, &piece->mapping, UINT64_MAX);
}

void scanned_space_clear(struct scanned_space *space)
{
	ARRAY_FOR_EACH(piece, &space->pieces)
		page_list_clear(&piece->pages);
	ARRAY_FREE(&space->pieces);
}
