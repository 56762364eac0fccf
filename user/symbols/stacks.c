#include "symbols/stacks.h"

#include "base/cleanup.h"
#include "symbols/jit/perf_map.h"
#include "symbols/modules.h"
#include "symbols/sites.h"
#include "symbols/unwind/unwind.h"

#define JIT_MODULE "[jit]"
#define MAX_PERF_MAPS 32
#define MAX_PERF_MAP_BYTES (3 * MIB)
/* Stacks go back and forth among a few modules. */
#define RECENT_REGIONS 4

struct process {
	struct module_user files;
	struct perf_map *perf_map;
	uint64_t jit_identity;    /* its JIT sites' keys start from this */
	uint64_t last_jit_sample; /* the perf map is refreshed once a sample */
};

struct stacks {
	struct vma_finder finder;
	struct id_map processes;
	ARRAY(struct process *) with_perf_map;
	struct modules modules;
	struct sites sites;
	struct id_map ids; /* by a hash of the frames, which are not kept */
	uint32_t ids_made;
	ARRAY(uint32_t) free_ids;
	bool has_overflowed;
	uint64_t sample_count, jit_identity_count;
	const char *frames[STACK_MAX_DEPTH];
};

/* An executable VMA that this sample has passed through. */
struct region {
	struct vma_info vma;
	uint64_t identity; /* of its module; 0 for none */
};

struct walk {
	struct stacks *stacks;
	struct process *process;
	struct region regions[RECENT_REGIONS];
	size_t region_count;
};

struct stacks *stacks_create(struct vma_finder finder)
{
	struct stacks *stacks = NEW(struct stacks);

	stacks->finder = finder;
	return stacks;
}

void stacks_announce_modules(struct stacks *stacks, struct module_listener listener)
{
	stacks->modules.listener = listener;
}

static void close_perf_map(struct stacks *stacks, struct process *process)
{
	ARRAY_FOR_EACH(listed, &stacks->with_perf_map)
		if (*listed == process)
			*listed = stacks->with_perf_map.items[--stacks->with_perf_map.count];
	perf_map_destroy(process->perf_map);
	process->perf_map = NULL;
}

static void free_process(struct stacks *stacks, struct process *process)
{
	close_perf_map(stacks, process);
	modules_release(&stacks->modules, &process->files);
	free(process);
}

void stacks_destroy(struct stacks *stacks)
{
	size_t position = 0;

	if (!stacks)
		return;
	for (struct process *process; (process = id_map_next(&stacks->processes, &position));)
		free_process(stacks, process);
	id_map_clear(&stacks->processes, NULL);
	ARRAY_FREE(&stacks->with_perf_map);
	modules_clear(&stacks->modules);
	sites_clear(&stacks->sites);
	id_map_clear(&stacks->ids, NULL);
	ARRAY_FREE(&stacks->free_ids);
	free(stacks);
}

static struct process *get_process(struct stacks *stacks, uint32_t pid)
{
	struct process *process = id_map_get(&stacks->processes, pid);

	if (!process) {
		process = NEW(struct process);
		process->files.pid = pid;
		id_map_put(&stacks->processes, pid, process);
	}
	return process;
}

void stacks_note_mapping(struct stacks *stacks, uint32_t pid, const struct vma_info *vma)
{
	if (vma_has_module(vma))
		modules_open(&stacks->modules, &get_process(stacks, pid)->files, vma);
}

void stacks_forget_process(struct stacks *stacks, uint32_t pid)
{
	struct process *process = id_map_remove(&stacks->processes, pid);

	if (process)
		free_process(stacks, process);
}

/* Closes the stalest maps until the rest are within bounds, or only the newest is left. */
static void trim_perf_maps(struct stacks *stacks)
{
	while (stacks->with_perf_map.count > 1) {
		struct process *stalest = stacks->with_perf_map.items[0];
		size_t bytes = 0;

		ARRAY_FOR_EACH(listed, &stacks->with_perf_map) {
			bytes += perf_map_bytes((*listed)->perf_map);
			if ((*listed)->last_jit_sample < stalest->last_jit_sample)
				stalest = *listed;
		}
		if (stacks->with_perf_map.count <= MAX_PERF_MAPS && bytes <= MAX_PERF_MAP_BYTES)
			return;
		close_perf_map(stacks, stalest);
	}
}

static void refresh_perf_map(struct stacks *stacks, struct process *process)
{
	bool is_new = !process->perf_map;

	if (process->last_jit_sample == stacks->sample_count)
		return;
	process->last_jit_sample = stacks->sample_count;
	if (is_new) {
		process->perf_map = perf_map_create(process->files.pid);
		ARRAY_PUSH(&stacks->with_perf_map, process);
	}
	if (perf_map_refresh(process->perf_map) || is_new)
		process->jit_identity = hash_u64(++stacks->jit_identity_count);
	trim_perf_maps(stacks);
}

static uint64_t file_offset(const struct vma_info *vma, uint64_t address)
{
	return address - vma->start + vma->offset;
}

/* Code that no ELF file describes: anonymous, or in the @module given. */
static const struct site *jit_site(struct walk *walk, const struct region *region,
				   const struct module *module, uint64_t address)
{
	struct process *process = walk->process;
	struct sites *sites = &walk->stacks->sites;

	refresh_perf_map(walk->stacks, process);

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
	if (!site)
		site = sites_add(sites, key, (struct code_description){ .frame = frame });
	else if (frame)
		site_rename(site, frame);
	site->perf_map_searched = searched;
	return site;
}

static const struct site *file_site(struct walk *walk, struct region *region, uint64_t address)
{
	struct stacks *stacks = walk->stacks;
	struct module_user *files = &walk->process->files;
	uint64_t offset = file_offset(&region->vma, address);
	const struct site *site = sites_find(&stacks->sites, region->identity + offset);
	struct code_description code;

	if (site)
		return site;

	struct module *module = modules_find(&stacks->modules, files, &region->vma);

	if (!module->is_opaque)
		module = modules_open(&stacks->modules, files, &region->vma);
	if (module->identity != region->identity) {
		region->identity = module->identity;
		site = sites_find(&stacks->sites, region->identity + offset);
	}
	if (site)
		return site;
	if (!modules_describe(&stacks->modules, module, files->pid, &region->vma, offset, &code))
		return jit_site(walk, region, module, address);
	return sites_add(&stacks->sites, region->identity + offset, code);
}

/* A loader may have copied a file's code to anonymous memory in place, between its other parts. */
static bool recognise_moved_code(struct walk *walk, struct vma_info *vma, uint64_t beside,
				 uint64_t address)
{
	struct stacks *stacks = walk->stacks;
	struct module_user *files = &walk->process->files;
	struct vma_info file;
	uint64_t offset;

	if (!stacks->finder.find(stacks->finder.context, files->pid, beside, &file) ||
	    !(file.flags & VMA_FILE))
		return false;

	const struct binary *binary = modules_parse(
		&stacks->modules, modules_open(&stacks->modules, files, &file), files->pid, &file);

	if (!binary ||
	    !binary_code_near(binary, file.offset, (int64_t)(address - file.start), &offset))
		return false;
	file.offset = offset - (address - vma->start);
	file.start = vma->start;
	file.end = vma->end;
	*vma = file;
	return true;
}

static struct region *find_region(struct walk *walk, uint64_t address)
{
	const struct vma_finder *finder = &walk->stacks->finder;
	struct module_user *files = &walk->process->files;

	for (size_t i = 0; i < MIN(walk->region_count, RECENT_REGIONS); i++)
		if (address >= walk->regions[i].vma.start && address < walk->regions[i].vma.end)
			return &walk->regions[i];

	struct region *region = &walk->regions[walk->region_count++ % RECENT_REGIONS];

	if (!finder->find(finder->context, files->pid, address, &region->vma) ||
	    !(region->vma.flags & VMA_EXEC))
		return NULL;
	region->identity = 0;
	if (!vma_has_module(&region->vma) &&
	    !recognise_moved_code(walk, &region->vma, region->vma.start - 1, address))
		recognise_moved_code(walk, &region->vma, region->vma.end, address);
	if (vma_has_module(&region->vma))
		region->identity =
			modules_find(&walk->stacks->modules, files, &region->vma)->identity;
	return region;
}

/* Fills in all but the id, and returns a hash of it. */
static uint64_t unwind(struct stacks *stacks, const struct stack_image *sample,
		       struct stack_event *stack)
{
	struct walk walk = { .stacks = stacks, .process = get_process(stacks, sample->pid) };
	enum unwind_result result = UNWIND_STEPPED;
	struct unwinder unwinder;
	uint64_t hash = 0;
	uint32_t depth = 0;

	unwinder_init(&unwinder, sample);
	while (result == UNWIND_STEPPED && depth < STACK_MAX_DEPTH) {
		uint64_t address = unwinder_address(&unwinder);
		struct region *region = find_region(&walk, address);

		if (!region)
			break;

		const struct site *site = region->identity ? file_site(&walk, region, address)
							   : jit_site(&walk, region, NULL, address);

		stacks->frames[depth++] = site->code.frame;
		hash = hash_combine(hash, site->frame_hash);
		result = unwinder_step(&unwinder, site->code.rule);
	}
	*stack = (struct stack_event){
		.depth = depth,
		.frames = stacks->frames,
		.truncated = result != UNWIND_FINISHED,
	};
	return hash_combine(hash, stack->truncated);
}

uint32_t stacks_ids_left(const struct stacks *stacks)
{
	return STACK_MAX_ID - 1 - stacks->ids.count;
}

void stacks_keep_only(struct stacks *stacks, const struct stack_set *needed,
		      struct stack_set *dropped)
{
	struct id_map kept = { 0 };

	ID_MAP_FOR_EACH(void, value, &stacks->ids)
	{
		uint32_t id = (uintptr_t)value;

		if (stack_set_has(needed, id)) {
			id_map_put(&kept, id_map_key_at(&stacks->ids, value_position), value);
		} else {
			stack_set_add(dropped, id);
			ARRAY_PUSH(&stacks->free_ids, id);
		}
	}
	id_map_clear(&stacks->ids, NULL);
	stacks->ids = kept;
}

/* Without a stack, an event would borrow the one before it, and so blame other code. */
static uint32_t overflow(struct stacks *stacks, struct stack_event *definition, bool *is_new)
{
	static const char *const frames[] = { STACK_TABLE_FULL };

	*is_new = !stacks->has_overflowed;
	*definition = (struct stack_event){ .id = STACK_MAX_ID, .depth = 1, .frames = frames };
	stacks->has_overflowed = true;
	return STACK_MAX_ID;
}

uint32_t stacks_identify(struct stacks *stacks, const struct stack_image *sample,
			 struct stack_event *definition, bool *is_new)
{
	struct stack_event stack;

	stacks->sample_count++;
	sites_trim(&stacks->sites);

	uint64_t hash = unwind(stacks, sample, &stack);

	stack.id = (uintptr_t)id_map_get(&stacks->ids, hash);
	*is_new = !stack.id && stack.depth;
	if (*is_new && !stacks_ids_left(stacks))
		return overflow(stacks, definition, is_new);
	if (*is_new) {
		stack.id = stacks->free_ids.count ? stacks->free_ids.items[--stacks->free_ids.count]
						  : ++stacks->ids_made;
		id_map_put(&stacks->ids, hash, (void *)(uintptr_t)stack.id);
		*definition = stack;
	}
	return stack.id;
}
