#include "symbols/modules.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "host/machine.h"
#include "symbols/elf/archive.h"
#include "symbols/elf/target_file.h"

#define VDSO_NAME "[vdso]"
#define DELETED_SUFFIX " (deleted)"
#define MAX_MODULES_PER_USER 4096
#define SPARE_DESCRIPTORS 12 /* which the rest of vmbpf needs more */

bool vma_has_module(const struct vma_info *vma)
{
	/* A 32-bit process has another vdso than ours. */
	return (vma->flags & VMA_FILE) ||
	       (vma->start > UINT32_MAX && !strcmp(vma->name, VDSO_NAME));
}

/* Every 64-bit process has the same one. As a file, it needs no special treatment later. */
static int open_vdso(void)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int descriptor = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (descriptor >= 0 &&
	    write(descriptor, image, image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr)) < 0) {
		close(descriptor);
		return -1;
	}
	return descriptor;
}

static char *path_of(const struct vma_info *vma)
{
	size_t length = strlen(vma->name);

	if ((vma->flags & VMA_DELETED) && length > strlen(DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);
	return xasprintf("%.*s", (int)length, vma->name);
}

static uint64_t file_key(const struct vma_info *vma)
{
	return hash_combine(hash_u64(vma->inode), vma->device);
}

/* Frames bear the name, so two hard links to a file are two modules. */
static uint64_t identity_of(int descriptor, const struct vma_info *vma, const char *name)
{
	uint64_t identity = hash_combine(hash_text(name), file_key(vma));
	struct stat status;

	if (descriptor < 0 || !(vma->flags & VMA_FILE) || fstat(descriptor, &status))
		return hash_combine(identity, descriptor < 0);
	identity = hash_combine(identity, status.st_dev);
	identity = hash_combine(identity, status.st_size);
	identity = hash_combine(identity, status.st_mtim.tv_sec);
	return hash_combine(identity, status.st_mtim.tv_nsec);
}

static bool is_current(const struct module *module, const struct vma_info *vma)
{
	return module->descriptor >= 0 &&
	       module->identity == identity_of(module->descriptor, vma, module->name);
}

static void free_if_unused(struct modules *modules, struct module *module)
{
	if (module->users || module->descriptor >= 0)
		return;
	id_map_remove(&modules->by_identity, module->identity);
	free(module->name);
	free(module);
}

static void drop_binary(struct module *module)
{
	binary_close(module->binary);
	module->binary = NULL;
}

static void close_module(struct modules *modules, size_t index)
{
	struct module *module = modules->open.items[index];

	modules->open.items[index] = modules->open.items[--modules->open.count];
	drop_binary(module);
	close(module->descriptor);
	module->descriptor = -1;
	free_if_unused(modules, module);
}

void modules_clear(struct modules *modules)
{
	while (modules->open.count)
		close_module(modules, 0);
	ARRAY_FREE(&modules->open);
	id_map_clear(&modules->by_identity, NULL);
}

static void release(struct modules *modules, struct module *module)
{
	module->users--;
	free_if_unused(modules, module);
}

static void release_modules(struct modules *modules, struct module_user *user)
{
	size_t position = 0;

	for (struct module *module; (module = id_map_next(&user->modules, &position));)
		release(modules, module);
	id_map_clear(&user->modules, NULL);
}

void modules_release(struct modules *modules, struct module_user *user)
{
	release_modules(modules, user);
	id_map_clear(&user->entries, free);
}

/* Files that no process maps any more stay open, for the next run, but are the first to go. */
static void make_room(struct modules *modules)
{
	struct module *const *open = modules->open.items;
	size_t victim = 0;

	if (!modules->open.count ||
	    (modules->open.count < MODULES_MAX_OPEN && host_has_descriptors(SPARE_DESCRIPTORS)))
		return;
	for (size_t i = 1; i < modules->open.count; i++) {
		int order = COMPARE(open[i]->users > 0, open[victim]->users > 0);

		if (order < 0 || (!order && open[i]->last_use < open[victim]->last_use))
			victim = i;
	}
	close_module(modules, victim);
}

/* Takes @descriptor over; with -1, the module is opaque. */
static struct module *intern(struct modules *modules, int descriptor, const struct vma_info *vma,
			     const char *name)
{
	uint64_t identity = identity_of(descriptor, vma, name);
	struct module *module = id_map_get(&modules->by_identity, identity);

	if (!module) {
		module = NEW(struct module);
		module->identity = identity;
		module->name = xstrdup(name);
		module->descriptor = -1;
		module->is_opaque = descriptor < 0;
		id_map_put(&modules->by_identity, identity, module);
	}
	if (descriptor >= 0 && module->descriptor >= 0) {
		close(descriptor);
	} else if (descriptor >= 0) {
		make_room(modules);
		module->descriptor = descriptor;
		ARRAY_PUSH(&modules->open, module);
	}
	return module;
}

static struct module *locate(struct modules *modules, uint32_t pid, const struct vma_info *vma)
{
	AUTO_FREE char *path = path_of(vma);
	uint64_t origin = hash_combine(hash_text(path), file_key(vma));
	int descriptor = vma->flags & VMA_FILE ? target_file_open_mapped(pid, vma) : open_vdso();

	/* The process is gone, but another may have had the same file. */
	if (descriptor < 0) {
		ARRAY_FOR_EACH(open, &modules->open)
			if ((*open)->origin == origin && is_current(*open, vma))
				return *open;
	}

	struct module *module = intern(modules, descriptor, vma, basename(path));

	module->origin = origin;
	return module;
}

static void give_to(struct modules *modules, struct module_user *user, const struct vma_info *vma,
		    struct module *module)
{
	module->users++;

	struct module *previous = id_map_put(&user->modules, file_key(vma), module);

	if (previous)
		release(modules, previous);
}

struct module *modules_open(struct modules *modules, struct module_user *user,
			    const struct vma_info *vma)
{
	struct module *module = id_map_get(&user->modules, file_key(vma));

	if (!module || !is_current(module, vma)) {
		if (user->modules.count >= MAX_MODULES_PER_USER)
			release_modules(modules, user);
		module = locate(modules, user->pid, vma);
		give_to(modules, user, vma, module);
	}
	module->last_use = ++modules->clock;
	return module;
}

bool modules_inherit_plain(struct modules *modules, struct module_user *user,
			   const struct module_user *parent, const struct vma_info *vma)
{
	struct module *module = id_map_get(&parent->modules, file_key(vma));

	if (!module || !module->is_plain || module->descriptor < 0)
		return false;
	give_to(modules, user, vma, module);
	module->last_use = ++modules->clock;
	return true;
}

bool modules_has(const struct module_user *user, const struct vma_info *vma)
{
	return id_map_get(&user->modules, file_key(vma));
}

struct module *modules_find(struct modules *modules, struct module_user *user,
			    const struct vma_info *vma)
{
	struct module *module = id_map_get(&user->modules, file_key(vma));

	if (!module)
		return modules_open(modules, user, vma);
	module->last_use = ++modules->clock;
	return module;
}

/* Drops the oldest parsed data until it is within bounds, or only the newest is left. */
void modules_trim(struct modules *modules)
{
	for (;;) {
		struct module *oldest = NULL;
		size_t count = 0, bytes = 0;

		ARRAY_FOR_EACH(open, &modules->open) {
			if (!(*open)->binary)
				continue;
			count++;
			bytes += binary_bytes((*open)->binary);
			if (!oldest || (*open)->last_use < oldest->last_use)
				oldest = *open;
		}
		if (count <= 1 || (count <= MODULES_MAX_PARSED && bytes <= MODULES_MAX_BYTES))
			return;
		drop_binary(oldest);
	}
}

static void announce(const struct modules *modules, struct module *module, const char *path)
{
	if (!modules->listener.hear || !module->binary || module->is_announced)
		return;

	AUTO_FREE char *build_id = binary_build_id(module->binary);

	module->is_announced = true;
	listener_send(&modules->listener,
		      &(struct event){ .type = EVENT_MODULE, .module = { path, build_id } });
}

const struct binary *modules_parse(struct modules *modules, struct module *module, uint32_t pid,
				   const struct vma_info *vma)
{
	if (!module->binary && !module->is_opaque) {
		AUTO_FREE char *path = path_of(vma);

		module->binary = binary_open(module->descriptor, module->name, path, pid);
		module->is_opaque = !module->binary;
		announce(modules, module, path);
	}
	return module->binary;
}

void modules_enter_archive(struct modules *modules, struct module_user *user, struct vma_info *vma)
{
	uint64_t key = hash_combine(file_key(vma), vma->offset);
	struct archive_entry *entry = id_map_get(&user->entries, key);
	struct vma_info whole = *vma;

	if (!entry) {
		int archive = modules_open(modules, user, vma)->descriptor;

		id_map_put(&user->entries, key, entry = NEW(struct archive_entry));
		entry->size = archive_find(archive, vma->offset, entry) ? entry->size : 0;
	}
	if (!entry->size)
		return;
	vma->inode = hash_combine(vma->inode, entry->start);
	vma->offset -= entry->start;
	vma->name = entry->name;
	vma->flags &= ~VMA_DELETED;

	const struct module *module = id_map_get(&user->modules, file_key(vma));

	if (!module || !is_current(module, vma))
		give_to(modules, user, vma,
			intern(modules,
			       archive_extract(modules_find(modules, user, &whole)->descriptor,
					       entry),
			       vma, entry->name));
}
