#include "capture/calls/heap_placer.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "capture/calls/allocator.h"
#include "capture/calls/code_mappings.h"
#include "capture/ring/emit.h"
#include "capture/ring/state.h"
#include "host/machine.h"
#include "host/procfs.h"
#include "symbols/elf/target_file.h"

struct studied_file {
	struct probed_file bytes; /* only its descriptor and sites, by which copies are mended */
	struct allocator allocator;
};

static uint64_t identity_of(int descriptor)
{
	struct stat status = { 0 };

	fstat(descriptor, &status);
	return hash_combine(hash_combine(hash_u64(status.st_dev), status.st_ino),
			    status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec);
}

static struct batch sites_of(const struct allocator *allocator)
{
	struct batch batch = { 0 };

	ARRAY_FOR_EACH(entry, &allocator->entries)
		ARRAY_PUSH(&batch.sites, (struct site){ .offset = entry->offset });
	ARRAY_FOR_EACH(offset, &allocator->returns)
		ARRAY_PUSH(&batch.sites, (struct site){ .offset = *offset });
	return batch;
}

/* glibc's loader has a small allocator for itself, which frees next to nothing. */
static const struct studied_file *study(struct heap_placer *heaps, const struct placer *placer,
					const struct vma_info *vma, uint32_t thread, int descriptor)
{
	struct studied_file *file = id_map_get(&heaps->files, identity_of(descriptor));

	if (file)
		return file;

	struct code_file *code = strncmp(basename(vma->name), "ld-linux", strlen("ld-linux"))
					 ? code_file_open(descriptor, vma->name, thread)
					 : NULL;

	id_map_put(&heaps->files, identity_of(descriptor), file = NEW(struct studied_file));
	if (code)
		file->allocator = allocator_find(code, placer->inventory.disassembler,
						 !host_filters_return_probes());
	file->bytes.descriptor = file->allocator.entries.count ? dup(descriptor) : -1;
	file->bytes.path = xstrdup(vma->name);
	ARRAY_PUSH(&file->bytes.batches, sites_of(&file->allocator));
	code_file_close(code);
	return file;
}

/* Ends go first and frees next, so that no block is seen to be made unless its end can be. */
static int attach(const struct probes *probes, const struct placer *placer,
		  const struct studied_file *file, uint32_t thread, struct links *links)
{
	bool together = placer->programs->has_multi_links;
	struct uprobe_set returns = { bpf_program__fd(probes->on_heap_return),
				      file->bytes.descriptor, thread, .on_return = false };
	struct uprobe_set diverted = returns, entries = returns;

	diverted.on_return = true;
	entries.program = bpf_program__fd(probes->on_heap_entry);
	ARRAY_FOR_EACH(offset, &file->allocator.returns)
		uprobe_set_add(&returns, *offset, 0);
	for (int makes = 0; makes <= 1; makes++)
		ARRAY_FOR_EACH(entry, &file->allocator.entries) {
			uint64_t cookie =
				entry->shape | (entry->is_diverted ? HEAP_IS_DIVERTED : 0);

			if ((entry->shape != HEAP_FREE) != makes)
				continue;
			uprobe_set_add(&entries, entry->offset, cookie);
			if (entry->is_diverted)
				uprobe_set_add(&diverted, entry->offset, cookie);
		}

	int status = uprobe_set_attach(&returns, links, together);

	status |= uprobe_set_attach(&diverted, links, together);
	return status | uprobe_set_attach(&entries, links, together);
}

static bool is_c_library(const char *path)
{
	return strncmp(basename(path), "libc.so", strlen("libc.so")) == 0;
}

int heap_placer_survey(struct heap_placer *heaps, struct capture *capture, struct placer *placer,
		       struct probed_process *process, struct error *error)
{
	uint32_t thread = procfs_live_thread(process->pid);
	struct code_mappings mappings;
	int status = 0;

	code_mappings_read(&mappings, thread);
	ARRAY_FOR_EACH(vma, &mappings.vmas) {
		AUTO_CLOSE int descriptor = target_file_open_mapped(thread, vma);
		const struct studied_file *file =
			descriptor < 0 ? NULL : study(heaps, placer, vma, thread, descriptor);

		if (!file || !file->allocator.entries.count)
			continue;
		copies_note_mapping(&process->probed, vma, &file->bytes);
		if (!process->allocator || is_c_library(process->allocator))
			process->allocator = file->bytes.path;
		if (id_map_put(&process->heap_files, (uintptr_t)file, process))
			continue;
		if (attach(&capture->probes, placer, file, thread, &process->heap_links) &&
		    errno != ESRCH)
			status = error_set(error,
					   "the kernel refuses uprobes on %s in process %u: %s",
					   basename(vma->name), process->pid, strerror(errno));
	}
	copies_watch(&process->probed, placer->programs, process->pid);
	code_mappings_clear(&mappings);
	return status;
}

void heap_placer_announce(struct capture *capture, struct probed_process *process)
{
	if (!process->allocator || process->allocator == process->announced_allocator)
		return;
	process->announced_allocator = process->allocator;
	capture_emit(capture,
		     &(struct event){ .type = EVENT_HEAP_WATCH,
				      .pid = process->pid,
				      .heap_watch = { basename(process->allocator), false } });
}

void heap_placer_release(struct placer *placer, struct probed_process *process)
{
	links_move(&placer->closer.waiting, &process->heap_links);
	id_map_clear(&process->heap_files, NULL);
	process->allocator = process->announced_allocator = NULL;
}

static void free_file(void *item)
{
	struct studied_file *file = item;

	if (file->bytes.descriptor >= 0)
		close(file->bytes.descriptor);
	free(file->bytes.path);
	ARRAY_FREE(&file->bytes.batches.items->sites);
	ARRAY_FREE(&file->bytes.batches);
	allocator_clear(&file->allocator);
	free(file);
}

void heap_placer_clear(struct heap_placer *heaps)
{
	id_map_clear(&heaps->files, free_file);
}
