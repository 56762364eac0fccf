#include "symbols/stacks.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "symbols/walk.h"

#define MAX_EXTRAS 4096
#define PATIENCE_FOR_SERVERS_NS (60 * NS_PER_SECOND)

struct process {
	struct process_code code;
	struct runtimes runtimes;
};

/* What the probes have sent for a thread's next stack. */
struct extra {
	size_t size;
	uint64_t words[];
};

struct stacks {
	struct locator locator;
	struct id_map processes;
	struct id_map extras; /* by thread */
	size_t late_readers;  /* processes with such a runtime */
	struct id_map ids;    /* by a hash of the frames, which are not kept */
	uint32_t ids_made;
	ARRAY(uint32_t) free_ids;
	bool has_overflowed;
	struct trail trail;
};

struct stacks *stacks_create(struct vma_finder finder)
{
	struct stacks *stacks = NEW(struct stacks);

	stacks->locator.finder = finder;
	return stacks;
}

void stacks_set_listener(struct stacks *stacks, struct symbols_listener listener)
{
	stacks->locator.modules.listener = listener;
}

int stacks_use_servers(struct stacks *stacks, struct error *error)
{
	stacks->locator.renaming.fetcher = fetcher_open(error);
	return stacks->locator.renaming.fetcher ? 0 : -1;
}

static void free_process(struct stacks *stacks, struct process *process)
{
	stacks->late_readers -= runtimes_read_late(&process->runtimes);
	runtimes_clear(&process->runtimes);
	locator_release(&stacks->locator, &process->code);
	free(process);
}

void stacks_destroy(struct stacks *stacks)
{
	if (!stacks)
		return;
	ID_MAP_FOR_EACH(struct process, process, &stacks->processes)
		free_process(stacks, process);
	id_map_clear(&stacks->processes, NULL);
	id_map_clear(&stacks->extras, free);
	locator_clear(&stacks->locator);
	id_map_clear(&stacks->ids, NULL);
	ARRAY_FREE(&stacks->free_ids);
	free(stacks);
}

static struct process *get_process(struct stacks *stacks, uint32_t pid)
{
	struct process *process = id_map_get(&stacks->processes, pid);

	if (!process) {
		process = NEW(struct process);
		process->code.files.pid = pid;
		id_map_put(&stacks->processes, pid, process);
	}
	return process;
}

static void look_for_runtime(struct stacks *stacks, struct process *process, struct module *module,
			     const struct vma_info *vma)
{
	struct elf_file *elf = elf_file_open(fcntl(module->descriptor, F_DUPFD_CLOEXEC, 0));
	struct candidate candidate = { process->code.files.pid, module->name, elf, 0,
				       &stacks->locator.modules.listener };

	stacks->late_readers -= runtimes_read_late(&process->runtimes);
	if (elf && elf_file_load_bias(elf, vma->start, vma->offset, &candidate.load_bias))
		module->is_plain = !runtimes_recognise(&process->runtimes, &candidate);
	stacks->late_readers += runtimes_read_late(&process->runtimes);
	elf_file_close(elf);
}

void stacks_note_mapping(struct stacks *stacks, uint32_t pid, const struct vma_info *vma)
{
	if (!vma_has_module(vma))
		return;

	struct process *process = get_process(stacks, pid);
	bool is_new = !modules_has(&process->code.files, vma);
	struct module *module = modules_open(&stacks->locator.modules, &process->code.files, vma);

	if (is_new && !module->is_plain)
		look_for_runtime(stacks, process, module, vma);
}

/* Opening each library again would cost vmbpf more than the fork costs the target. */
void stacks_note_inherited_mapping(struct stacks *stacks, uint32_t pid, uint32_t parent_pid,
				   const struct vma_info *vma)
{
	const struct process *parent = id_map_get(&stacks->processes, parent_pid);

	if (!parent ||
	    !modules_inherit_plain(&stacks->locator.modules, &get_process(stacks, pid)->code.files,
				   &parent->code.files, vma))
		stacks_note_mapping(stacks, pid, vma);
}

void stacks_note_extra(struct stacks *stacks, uint32_t pid, uint32_t tid, const void *bytes,
		       size_t size)
{
	if (*(const uint32_t *)bytes == EXTRA_PYTHON_CODE)
		return runtimes_hear(&get_process(stacks, pid)->runtimes, bytes, size);

	struct extra *extra = xreallocarray(NULL, 1, sizeof(*extra) + size);

	extra->size = size;
	memcpy(extra->words, bytes, size);
	if (stacks->extras.count >= MAX_EXTRAS) /* their stacks found no room in the ring */
		id_map_clear(&stacks->extras, free);
	free(id_map_put(&stacks->extras, tid, extra));
}

void stacks_forget_process(struct stacks *stacks, uint32_t pid)
{
	struct process *process = id_map_remove(&stacks->processes, pid);

	if (process)
		free_process(stacks, process);
}

bool stacks_are_urgent(const struct stacks *stacks)
{
	return stacks->late_readers;
}

static void rename_stack(void *context, const struct stack_event *stack, uint64_t old_hash,
			 uint64_t new_hash)
{
	struct stacks *stacks = context;

	if (!id_map_get(&stacks->ids, new_hash) && id_map_remove(&stacks->ids, old_hash))
		id_map_put(&stacks->ids, new_hash, (void *)(uintptr_t)stack->id);
	listener_send(&stacks->locator.modules.listener,
		      &(struct event){ .type = EVENT_STACK, .stack_definition = *stack });
}

void stacks_catch_up(struct stacks *stacks, bool last)
{
	ID_MAP_FOR_EACH(const struct process, process, &stacks->processes)
		runtimes_label(&process->runtimes, &stacks->locator.finder);
	if (renaming_catch_up(&stacks->locator.renaming, last ? PATIENCE_FOR_SERVERS_NS : 0,
			      (struct renaming_listener){ rename_stack, stacks }))
		sites_clear(&stacks->locator.sites);
}

void stacks_take_census(struct stacks *stacks)
{
	ID_MAP_FOR_EACH(const struct process, process, &stacks->processes)
		runtimes_count_objects(&process->runtimes);
}

uint32_t stacks_ids_left(const struct stacks *stacks)
{
	return STACK_MAX_ID - 1 - stacks->ids.count;
}

void stacks_keep_only(struct stacks *stacks, const struct stack_set *needed,
		      struct stack_set *dropped)
{
	struct id_map kept = { 0 };

	ID_MAP_FOR_EACH(void, value, &stacks->ids) {
		uint32_t id = (uintptr_t)value;

		if (stack_set_has(needed, id)) {
			id_map_put(&kept, id_map_key_at(&stacks->ids, value_position), value);
		} else {
			stack_set_add(dropped, id);
			renaming_forget_stack(&stacks->locator.renaming, id);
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

/* Fills in all but the id. */
static struct stack_event unwind(struct stacks *stacks, struct stack_image sample)
{
	struct process *process = get_process(stacks, sample.pid);
	AUTO_FREE struct extra *extra = id_map_remove(&stacks->extras, sample.tid);
	struct lookup lookup = { .locator = &stacks->locator, .process = &process->code };

	sample.extra = extra ? extra->words : NULL;
	sample.extra_size = extra ? extra->size : 0;
	stacks->locator.sample_count++;
	sites_trim(&stacks->locator.sites);

	bool is_whole = walk_stack(&lookup, &process->runtimes, &sample, &stacks->trail);

	return trail_event(&stacks->trail, !is_whole);
}

uint32_t stacks_identify(struct stacks *stacks, const struct stack_image *sample,
			 struct stack_event *definition, bool *is_new)
{
	struct stack_event stack = unwind(stacks, *sample);
	uint64_t hash = trail_hash(&stacks->trail, stack.truncated);

	stack.id = (uintptr_t)id_map_get(&stacks->ids, hash);
	*is_new = !stack.id && stack.depth;
	if (*is_new && !stacks_ids_left(stacks))
		return overflow(stacks, definition, is_new);
	if (*is_new) {
		stack.id = stacks->free_ids.count ? stacks->free_ids.items[--stacks->free_ids.count]
						  : ++stacks->ids_made;
		id_map_put(&stacks->ids, hash, (void *)(uintptr_t)stack.id);
		renaming_note_stack(&stacks->locator.renaming, &stacks->trail, &stack);
		*definition = stack;
	}
	return stack.id;
}
