#include "capture/calls/inventory.h"

#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "capture/calls/search.h"

static void free_file(void *pointer)
{
	struct probed_file *file = pointer;

	ARRAY_FOR_EACH(batch, &file->batches)
		ARRAY_FREE(&batch->sites);
	ARRAY_FREE(&file->batches);
	id_map_clear(&file->planned, NULL);
	cleanup_descriptor(&file->descriptor);
	free(file->path);
	free(file);
}

void inventory_deinit(struct inventory *inventory)
{
	id_map_clear(&inventory->files, free_file);
	ARRAY_FREE(&inventory->with_sites);
	ARRAY_FOR_EACH(name, &inventory->imports.names)
		free(*name);
	ARRAY_FREE(&inventory->imports.names);
}

static uint64_t identity_of(const struct stat *status)
{
	const uint64_t parts[] = { status->st_dev, status->st_ino, status->st_size,
				   status->st_mtim.tv_sec, status->st_mtim.tv_nsec };

	return hash_bytes(parts, sizeof(parts));
}

static void keep_batch(struct probed_file *file, struct batch batch)
{
	if (batch.sites.count)
		ARRAY_PUSH(&file->batches, batch);
}

/* An import counts as followed only if each version of it here can be. */
static void follow_import(struct inventory *inventory, struct planner *planner, size_t index)
{
	const char *name = inventory->imports.names.items[index];
	bool found = false, followed = true;

	ARRAY_FOR_EACH(symbol, &planner->file->symbols) {
		if (!symbol->is_exported || *symbol->name != *name ||
		    strcmp(symbol->name, name) != 0)
			continue;
		found = true;
		followed &= !symbol->is_selector && planner_follow(planner, symbol->address);
	}
	if (found && followed)
		inventory->followed_imports[index + 1] = true;
}

/* Following an import can add more. */
static void follow_imports(struct inventory *inventory, struct probed_file *file,
			   struct planner *planner)
{
	while (file->imports_seen < inventory->imports.names.count) {
		while (file->imports_seen < inventory->imports.names.count)
			follow_import(inventory, planner, file->imports_seen++);
		keep_batch(file, planner_finish(planner));
	}
}

static int plan_file(struct inventory *inventory, struct probed_file *file, struct code_file *code,
		     bool is_new, struct error *error)
{
	struct planner planner = { code, inventory->disassembler, &inventory->imports,
				   .planned = &file->planned };
	int found =
		is_new ? search_file(&planner, inventory->wishes, file->path,
				     MAX_FUNCTIONS - MIN(inventory->function_count, MAX_FUNCTIONS))
		       : 0;

	if (found > 0) {
		inventory->function_count += found;
		keep_batch(file, planner_finish(&planner));
		file->has_functions = true;
	}
	follow_imports(inventory, file, &planner);
	planner_deinit(&planner);
	if (found >= 0)
		return 0;
	return error_set(error,
			 "with those of %s, more than %d functions match; narrow the glob, or name "
			 "a file as in FILE:GLOB",
			 basename(file->path), MAX_FUNCTIONS);
}

struct probed_file *inventory_study(struct inventory *inventory, int descriptor, const char *path,
				    uint32_t pid, struct error *error)
{
	struct stat status = { 0 };

	fstat(descriptor, &status);

	struct probed_file *file = id_map_get(&inventory->files, identity_of(&status));
	bool is_new = !file;

	if (is_new) {
		file = NEW(struct probed_file);
		*file = (struct probed_file){ xstrdup(path), status, .descriptor = -1 };
		id_map_put(&inventory->files, identity_of(&status), file);
	} else if (file->is_rewritten || inventory_is_current(inventory, file)) {
		return file;
	}

	struct code_file *code = code_file_open(descriptor, path, pid);
	int failed = code ? plan_file(inventory, file, code, is_new, error) : 0;

	code_file_close(code);
	file->imports_seen = inventory->imports.names.count;
	if (file->batches.count && file->descriptor < 0) {
		file->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
		ARRAY_PUSH(&inventory->with_sites, file);
	}
	return failed ? NULL : file;
}

bool inventory_find_rewritten(struct inventory *inventory)
{
	bool found = false;
	struct stat status;

	ARRAY_FOR_EACH(item, &inventory->with_sites) {
		struct probed_file *file = *item;

		if (!file->is_rewritten && fstat(file->descriptor, &status) == 0 &&
		    identity_of(&status) != identity_of(&file->status))
			found = file->is_rewritten = true;
	}
	return found;
}
