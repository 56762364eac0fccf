#include "symbols/renaming.h"

#include "base/alloc.h"
#include "host/machine.h"

#define MAX_FILES 64 /* each keeps three descriptors open */
#define MAX_STACKS 16384

struct asked_file {
	uint64_t identity;
	struct binary *binary; /* NULL if no server has its debug file */
	bool has_come;
};

struct kept_stack {
	uint32_t id;
	bool truncated;
	uint64_t hash;
	size_t count;
	struct site sites[];
};

static void free_file(void *file)
{
	binary_close(((struct asked_file *)file)->binary);
	free(file);
}

static void free_stack(void *pointer)
{
	struct kept_stack *stack = pointer;

	for (size_t i = 0; stack && i < stack->count; i++)
		code_clear(&stack->sites[i].code);
	free(stack);
}

void renaming_clear(struct renaming *renaming)
{
	fetcher_close(renaming->fetcher);
	id_map_clear(&renaming->files, free_file);
	id_map_clear(&renaming->stacks, free_stack);
}

static struct asked_file *ask(struct renaming *renaming, const struct module *module)
{
	struct asked_file *file = NEW(struct asked_file);

	*file = (struct asked_file){ module->identity,
				     binary_open(module->descriptor, module->name, module->name, 0),
				     false };
	id_map_put(&renaming->files, module->identity, file);
	if (file->binary)
		fetcher_ask(renaming->fetcher, elf_file_build_id(binary_elf(file->binary)), file);
	return file;
}

bool renaming_describe(struct renaming *renaming, const struct module *module, uint64_t offset,
		       struct code_description *code, bool *awaited)
{
	const struct asked_file *file = id_map_get(&renaming->files, module->identity);

	if (!file && renaming->fetcher && renaming->files.count < MAX_FILES &&
	    binary_wants_debug_file(module->binary))
		file = ask(renaming, module);
	*awaited = file && file->binary && !file->has_come;
	if (!file || !file->binary || *awaited)
		return false;
	*code = binary_describe(file->binary, offset);
	return true;
}

void renaming_note_stack(struct renaming *renaming, const struct trail *trail,
			 const struct stack_event *stack)
{
	bool awaits = false;

	for (size_t i = 0; i < trail->site_count; i++)
		awaits |= trail->sites[i]->awaited_module != 0;
	if (!awaits || renaming->stacks.count >= MAX_STACKS)
		return;

	struct kept_stack *kept =
		xcalloc(1, sizeof(*kept) + trail->site_count * sizeof(struct site));

	*kept = (struct kept_stack){ stack->id, stack->truncated,
				     trail_hash(trail, stack->truncated), trail->site_count };
	for (size_t i = 0; i < kept->count; i++) {
		kept->sites[i] = *trail->sites[i];
		kept->sites[i].code = code_copy_frames(&trail->sites[i]->code, "");
	}
	free_stack(id_map_put(&renaming->stacks, stack->id, kept));
}

void renaming_forget_stack(struct renaming *renaming, uint32_t id)
{
	free_stack(id_map_remove(&renaming->stacks, id));
}

static void rename_stack(struct kept_stack *stack, const struct asked_file *file,
			 struct renaming_listener listener)
{
	struct trail trail = { 0 };
	uint64_t old_hash = stack->hash;

	for (struct site *site = stack->sites; site < stack->sites + stack->count; site++) {
		if (site->awaited_module == file->identity)
			site_replace(site, binary_describe(file->binary, site->offset));
		trail_add(&trail, site);
	}
	stack->hash = trail_hash(&trail, stack->truncated);

	struct stack_event event = trail_event(&trail, stack->truncated);

	event.id = stack->id;
	event.replaces = true;
	if (stack->hash != old_hash)
		listener.rename(listener.context, &event, old_hash, stack->hash);
}

bool renaming_catch_up(struct renaming *renaming, uint64_t patience_ns,
		       struct renaming_listener listener)
{
	uint64_t end_ns = host_clock(CLOCK_MONOTONIC) + patience_ns;
	struct fetched fetched;
	bool any = false;

	while (renaming->fetcher &&
	       fetcher_take(renaming->fetcher,
			    saturating_subtract(end_ns, host_clock(CLOCK_MONOTONIC)), &fetched)) {
		struct asked_file *file = fetched.context;

		any = file->has_come = true;
		if (!fetched.debug) {
			binary_close(file->binary);
			file->binary = NULL;
			continue;
		}
		binary_adopt_debug_file(file->binary, fetched.debug, fetched.shared);
		ID_MAP_FOR_EACH(struct kept_stack, stack, &renaming->stacks)
			rename_stack(stack, file, listener);
	}
	return any;
}
