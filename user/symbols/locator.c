#include "symbols/locator.h"

#include <unistd.h>

#include "base/cleanup.h"
#include "symbols/jit/perf_map.h"

#define JIT_MODULE "[jit]"
#define MAX_PERF_MAPS 32
#define MAX_PERF_MAP_BYTES (3 * MIB)

static void close_perf_map(struct locator *locator, struct process_code *process)
{
	ARRAY_FOR_EACH(listed, &locator->with_perf_map)
		if (*listed == process)
			*listed = locator->with_perf_map.items[--locator->with_perf_map.count];
	perf_map_destroy(process->perf_map);
	process->perf_map = NULL;
}

void locator_release(struct locator *locator, struct process_code *process)
{
	close_perf_map(locator, process);
	modules_release(&locator->modules, &process->files);
}

void locator_clear(struct locator *locator)
{
	renaming_clear(&locator->renaming);
	ARRAY_FREE(&locator->with_perf_map);
	modules_clear(&locator->modules);
	sites_clear(&locator->sites);
}

/* Closes the stalest maps until the rest are within bounds, or only the newest is left. */
static void trim_perf_maps(struct locator *locator)
{
	while (locator->with_perf_map.count > 1) {
		struct process_code *stalest = locator->with_perf_map.items[0];
		size_t bytes = 0;

		ARRAY_FOR_EACH(listed, &locator->with_perf_map) {
			bytes += perf_map_bytes((*listed)->perf_map);
			if ((*listed)->last_jit_sample < stalest->last_jit_sample)
				stalest = *listed;
		}
		if (locator->with_perf_map.count <= MAX_PERF_MAPS && bytes <= MAX_PERF_MAP_BYTES)
			return;
		close_perf_map(locator, stalest);
	}
}

static void refresh_perf_map(struct locator *locator, struct process_code *process)
{
	bool is_new = !process->perf_map;

	if (process->last_jit_sample == locator->sample_count)
		return;
	process->last_jit_sample = locator->sample_count;
	if (is_new) {
		process->perf_map = perf_map_create(process->files.pid);
		ARRAY_PUSH(&locator->with_perf_map, process);
	}
	if (perf_map_refresh(process->perf_map) || is_new)
		process->jit_identity = hash_u64(++locator->jit_identity_count);
	trim_perf_maps(locator);
}

static uint64_t file_offset(const struct vma_info *vma, uint64_t address)
{
	return address - vma->start + vma->offset;
}

/* Code that no ELF file describes: anonymous, or in the @module given. */
static const struct site *jit_site(struct lookup *lookup, const struct region *region,
				   const struct module *module, uint64_t address)
{
	struct process_code *process = lookup->process;
	struct sites *sites = &lookup->locator->sites;

	refresh_perf_map(lookup->locator, process);

	uint64_t key = hash_combine(process->jit_identity ^ region->identity, address);
	struct site *site = sites_find(sites, key);
	uint64_t searched = site ? site->perf_map_searched : 0;
	AUTO_FREE char *name = perf_map_find(process->perf_map, address, &searched);
	char *frame = NULL;

	if (name)
		frame = xasprintf("%s (" JIT_MODULE ")", name);
	else if (!site && module)
		frame = xasprintf("%s+0x%lx", module->name, file_offset(&region->vma, address));
	else if (!site)
		frame = xasprintf("%s+0x%lx", *region->vma.name ? region->vma.name : JIT_MODULE,
				  address);

	struct code_description code = { 0 };

	if (frame)
		code_add_frame(&code, frame, NO_PLACE);
	if (!site)
		site = sites_add(sites, key, code);
	else if (frame)
		site_replace(site, code);
	site->perf_map_searched = searched;
	return site;
}

static const struct site *add_file_site(struct locator *locator, const struct module *module,
					uint64_t offset)
{
	struct code_description code;
	bool awaited;

	if (!renaming_describe(&locator->renaming, module, offset, &code, &awaited))
		code = binary_describe(module->binary, offset);

	struct site *site = sites_add(&locator->sites, module->identity + offset, code);

	site->awaited_module = awaited ? module->identity : 0;
	site->offset = offset;
	modules_trim(&locator->modules);
	return site;
}

static const struct site *file_site(struct lookup *lookup, struct region *region, uint64_t address)
{
	struct locator *locator = lookup->locator;
	struct module_user *files = &lookup->process->files;
	uint64_t offset = file_offset(&region->vma, address);
	const struct site *site = sites_find(&locator->sites, region->identity + offset);

	if (site)
		return site;

	struct module *module = modules_find(&locator->modules, files, &region->vma);

	if (!module->is_opaque)
		module = modules_open(&locator->modules, files, &region->vma);
	if (module->identity != region->identity) {
		region->identity = module->identity;
		site = sites_find(&locator->sites, region->identity + offset);
	}
	if (site)
		return site;
	if (!modules_parse(&locator->modules, module, files->pid, &region->vma))
		return jit_site(lookup, region, module, address);
	return add_file_site(locator, module, offset);
}

/* A loader may have copied a file's code to anonymous memory in place, between its other parts. */
static bool recognise_moved_code(struct lookup *lookup, struct vma_info *vma, uint64_t beside,
				 uint64_t address)
{
	struct locator *locator = lookup->locator;
	struct module_user *files = &lookup->process->files;
	struct vma_info file;
	uint64_t offset;

	if (!locator->finder.find(locator->finder.context, files->pid, beside, &file) ||
	    !(file.flags & VMA_FILE))
		return false;

	const struct binary *binary =
		modules_parse(&locator->modules, modules_open(&locator->modules, files, &file),
			      files->pid, &file);

	if (!binary ||
	    !binary_code_near(binary, file.offset, (int64_t)(address - file.start), &offset))
		return false;
	file.offset = offset - (address - vma->start);
	file.start = vma->start;
	file.end = vma->end;
	*vma = file;
	return true;
}

struct region *lookup_region(struct lookup *lookup, uint64_t address)
{
	const struct vma_finder *finder = &lookup->locator->finder;
	struct module_user *files = &lookup->process->files;

	for (size_t i = 0; i < MIN(lookup->region_count, RECENT_REGIONS); i++)
		if (address >= lookup->regions[i].vma.start && address < lookup->regions[i].vma.end)
			return &lookup->regions[i];

	struct region *region = &lookup->regions[lookup->region_count++ % RECENT_REGIONS];

	if (!finder->find(finder->context, files->pid, address, &region->vma) ||
	    !(region->vma.flags & VMA_EXEC))
		return NULL;
	region->identity = 0;
	if (!vma_has_module(&region->vma) &&
	    !recognise_moved_code(lookup, &region->vma, region->vma.start - 1, address))
		recognise_moved_code(lookup, &region->vma, region->vma.end, address);
	if (region->vma.flags & VMA_FILE && region->vma.offset)
		modules_enter_archive(&lookup->locator->modules, files, &region->vma);
	if (vma_has_module(&region->vma))
		region->identity =
			modules_find(&lookup->locator->modules, files, &region->vma)->identity;
	return region;
}

const struct site *lookup_site(struct lookup *lookup, struct region *region, uint64_t address)
{
	return region->identity ? file_site(lookup, region, address)
				: jit_site(lookup, region, NULL, address);
}

bool lookup_read_code(void *context, uint64_t address, void *into, size_t size)
{
	struct lookup *lookup = context;
	const struct region *region = lookup_region(lookup, address);

	if (!region || !region->identity || size > region->vma.end - address)
		return false;

	const struct module *module =
		modules_find(&lookup->locator->modules, &lookup->process->files, &region->vma);

	return pread(module->descriptor, into, size, (off_t)file_offset(&region->vma, address)) ==
	       (ssize_t)size;
}
