#include "capture/calls/placer.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "capture/calls/code_mappings.h"
#include "host/procfs.h"
#include "symbols/elf/target_file.h"

struct placed_file {
	const struct probed_file *file;
	size_t batches, sites;
	struct links links;
};

struct survey {
	struct placer *placer;
	struct probed_process *process;
	uint32_t thread; /* procfs knows nothing through a main thread that has exited */
	struct code_mappings mappings;
	ARRAY(struct probed_file *) files;
	struct error *error;
	bool failed;
};

static uint64_t key_of(const struct vma_info *vma)
{
	return hash_combine(hash_u64(vma->device), vma->inode);
}

static struct probed_file *study(struct survey *survey, const struct vma_info *vma)
{
	struct inventory *inventory = &survey->placer->inventory;
	struct probed_process *process = survey->process;
	struct probed_file *file = id_map_get(&process->mapped, key_of(vma));

	if (file && inventory_is_current(inventory, file))
		return file;

	AUTO_CLOSE int descriptor = target_file_open_mapped(survey->thread, vma);

	if (descriptor < 0)
		return NULL;
	file = inventory_study(inventory, descriptor, vma->name, survey->thread, survey->error);
	survey->failed |= !file;
	if (file)
		id_map_put(&process->mapped, key_of(vma), file);
	return file;
}

/* A file can add imports that an earlier one has. Returns whether any has wished functions. */
static bool study_all(struct survey *survey)
{
	const struct imports *imports = &survey->placer->inventory.imports;
	bool has_functions = false;

	for (size_t seen = SIZE_MAX; seen != imports->names.count;) {
		seen = imports->names.count;
		survey->files.count = 0;
		ARRAY_FOR_EACH(vma, &survey->mappings.vmas) {
			struct probed_file *file = study(survey, vma);

			if (!file || !file->batches.count || file->is_rewritten)
				continue;
			has_functions |= file->has_functions;
			ARRAY_PUSH(&survey->files, file);
			copies_note_mapping(&survey->process->probed, vma, file);
		}
	}
	return has_functions;
}

static int place_batch(struct survey *survey, struct placed_file *placed, const struct batch *batch)
{
	struct placer *placer = survey->placer;
	const char *name = basename(placed->file->path);
	bool multi = placer->programs->has_multi_links;
	size_t limit = multi ? MAX_SITES_WITH_MULTI_LINKS : MAX_SITES_WITHOUT;
	uint32_t pid = survey->process->pid;

	if (placer->site_count + placer->closer.waiting.descriptors.count + batch->sites.count >
	    limit)
		return error_set(
			survey->error,
			"%s in process %u needs %zu probes, and the limit is %zu in all%s; "
			"name fewer functions",
			name, pid, batch->sites.count, limit,
			multi ? "" : " before Linux 6.6, or without a main thread");
	placer->site_count += batch->sites.count;
	placed->sites += batch->sites.count;
	if (!uprobes_attach(&placed->links, placer->programs, placed->file->descriptor, batch, pid,
			    survey->thread) ||
	    errno == ESRCH)
		return 0;
	return error_set(survey->error, "the kernel refuses uprobes on %s in process %u: %s%s",
			 name, pid, strerror(errno),
			 errno == EPERM || errno == EACCES ? "; they need CAP_SYS_ADMIN" : "");
}

/* Returns whether it placed the file's wished functions. A batch that fails is not tried again. */
static bool place_file(struct survey *survey, const struct probed_file *file)
{
	struct placed_file *placed = id_map_get(&survey->process->placed, (uintptr_t)file);
	bool is_new = !placed;

	if (is_new) {
		id_map_put(&survey->process->placed, (uintptr_t)file,
			   placed = NEW(struct placed_file));
		placed->file = file;
	}
	for (size_t i = file->batches.count; i > placed->batches; i--)
		survey->failed |= place_batch(survey, placed, &file->batches.items[i - 1]) != 0;
	placed->batches = file->batches.count;
	return is_new && file->has_functions;
}

int placer_survey(struct placer *placer, struct probed_process *process, struct error *error)
{
	struct survey survey = { placer, process, procfs_live_thread(process->pid),
				 .error = error };
	int placed = 0;

	code_mappings_read(&survey.mappings, survey.thread);

	bool has_functions = study_all(&survey);

	if (has_functions)
		copies_watch(&process->probed, placer->programs, process->pid);
	/* The files that hold only the ends of calls go first. */
	for (int entries = has_functions ? 0 : 2; entries <= 1; entries++)
		ARRAY_FOR_EACH(file, &survey.files)
			if ((*file)->has_functions == entries)
				placed += place_file(&survey, *file);
	code_mappings_clear(&survey.mappings);
	ARRAY_FREE(&survey.files);
	return survey.failed ? -1 : placed;
}

void placer_drop_rewritten(struct placer *placer, struct probed_process *process)
{
	size_t position = 0;

	for (struct placed_file *placed; (placed = id_map_next(&process->placed, &position));) {
		if (!placed->file->is_rewritten || !placed->sites)
			continue;
		links_close(&placed->links);
		placer->site_count -= placed->sites;
		placed->sites = 0;
		process->needs_survey = true;
	}
}

void placer_release(struct placer *placer, struct probed_process *process)
{
	size_t position = 0;

	for (struct placed_file *placed; (placed = id_map_next(&process->placed, &position));) {
		links_move(&placer->closer.waiting, &placed->links);
		placer->site_count -= placed->sites;
	}
	copies_forget(&process->probed, placer->programs, process->pid);
	id_map_clear(&process->placed, free);
	id_map_clear(&process->mapped, NULL);
}
