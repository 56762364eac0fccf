#include "model/snapshot/memory_tree.h"

#include <string.h>

#include "base/cleanup.h"

/* Deeper cgroups share one node, named by the rest of their path. */
#define DEEPEST_CGROUP 32
#define SYSV_PREFIX "/SYSV"

/* A file in memory, under whichever names it has. */
struct object {
	bool mapped;
	uint64_t holders;
};

struct builder {
	const struct snapshot *snapshot;
	struct tree tree;
	size_t processes;      /* the node */
	struct id_map cgroups; /* the hash of an id → its node's index */
	struct id_map objects;
	/* What processes were charged of the kernel's counters. */
	double mapped_shmem, held_shmem, hugetlb;
};

static uint64_t less(uint64_t whole, uint64_t part)
{
	return whole - MIN(part, whole);
}

static size_t add_system(struct builder *builder, size_t parent, const char *id, const char *name,
			 uint64_t bytes)
{
	return tree_add(&builder->tree, parent, NODE_SYSTEM, id, name, bytes);
}

static struct object *object_of(struct builder *builder, const struct snapshot_file *file)
{
	uint64_t key = hash_combine(hash_u64(file->device), file->inode);
	struct object *object = id_map_get(&builder->objects, key);

	if (!object)
		id_map_put(&builder->objects, key, object = NEW(struct object));
	return object;
}

static void find_users(struct builder *builder, const struct snapshot_process *process)
{
	/* A System V segment shows its id as its inode, which a memfd may have too. */
	ARRAY_FOR_EACH(mapping, &process->mappings)
		if (mapping->file->in_memory &&
		    strncmp(mapping->file->name, SYSV_PREFIX, strlen(SYSV_PREFIX)) != 0)
			object_of(builder, mapping->file)->mapped = true;
	ARRAY_FOR_EACH(held, &process->held)
		object_of(builder, held->file)->holders++;
}

static size_t add_cgroups(struct builder *builder, const char *path)
{
	size_t parent = builder->processes;
	const char *name = path;

	for (unsigned depth = 1; *(name += strspn(name, "/")); depth++) {
		const char *end = strchrnul(name, depth < DEEPEST_CGROUP ? '/' : '\0');
		AUTO_FREE char *id = xasprintf("cgroup%.*s", (int)(end - path), path);
		size_t *node = id_map_get(&builder->cgroups, hash_text(id));

		if (!node) {
			id_map_put(&builder->cgroups, hash_text(id), node = NEW(size_t));
			*node = tree_add(&builder->tree, parent, NODE_GROUP, id,
					 id + strlen(id) - (end - name), 0);
		}
		parent = *node;
		name = end;
	}
	return parent;
}

/* A file is one object however many VMAs it has; each anonymous VMA is one. */
static void add_mappings(struct builder *builder, size_t node,
			 const struct snapshot_process *process)
{
	struct id_map charges = { 0 }; /* by the file's index */

	ARRAY_FOR_EACH(mapping, &process->mappings) {
		const double *of = mapping->measures.of;
		double *charge = id_map_get(&charges, mapping->file->index);

		if (!charge)
			id_map_put(&charges, mapping->file->index, charge = NEW(double));
		*charge += of[MEASURE_PHYSICAL];
		builder->hugetlb += of[MEASURE_PHYSICAL] - of[MEASURE_PSS];
		builder->mapped_shmem += mapping->file->in_memory ? of[MEASURE_PHYSICAL_FILE] : 0;
	}
	ARRAY_FOR_EACH(mapping, &process->mappings) {
		AUTO_FREE double *charge = id_map_remove(&charges, mapping->file->index);

		/* The first VMA of a name takes the whole charge, so that it is rounded once. */
		if (charge || snapshot_file_is_anonymous(mapping->file))
			tree_add(&builder->tree, node, NODE_MAPPING, "", mapping->file->name,
				 charge ? measure_whole(*charge) : 0);
	}
	id_map_clear(&charges, NULL);
}

static void add_process(struct builder *builder, const struct snapshot_process *process)
{
	AUTO_FREE char *id = xasprintf(PROCESS_ID_PREFIX "%u", process->pid);
	size_t node = tree_add(&builder->tree, add_cgroups(builder, process->cgroup), NODE_PROCESS,
			       id, process->comm, 0);

	add_mappings(builder, node, process);
	ARRAY_FOR_EACH(held, &process->held) {
		const struct object *object = object_of(builder, held->file);
		uint64_t share = held->bytes / object->holders;

		if (object->mapped)
			continue;
		tree_add(&builder->tree, node, NODE_HELD, "", held->file->name, share);
		builder->held_shmem += (double)share;
	}
}

static void add_kernel(struct builder *builder)
{
	const uint64_t *bytes = builder->snapshot->counters;
	size_t kernel = add_system(builder, TREE_ROOT, "kernel", "kernel", 0);
	size_t slab = add_system(builder, kernel, "kernel/slab", "slab", 0);

	add_system(builder, slab, "kernel/slab/reclaimable", "reclaimable",
		   bytes[MEMORY_RECLAIMABLE_SLAB]);
	add_system(builder, slab, "kernel/slab/unreclaimable", "unreclaimable",
		   bytes[MEMORY_UNRECLAIMABLE_SLAB]);
	add_system(builder, kernel, "kernel/page_tables", "page tables",
		   bytes[MEMORY_PAGE_TABLES] + bytes[MEMORY_SECONDARY_PAGE_TABLES]);
	add_system(builder, kernel, "kernel/stacks", "stacks", bytes[MEMORY_KERNEL_STACKS]);
	/* On x86-64 and arm64 the stacks come from vmalloc, and count there too. */
	add_system(builder, kernel, "kernel/vmalloc", "vmalloc",
		   less(bytes[MEMORY_VMALLOC], bytes[MEMORY_KERNEL_STACKS]));
	add_system(builder, kernel, "kernel/per_cpu", "per-CPU", bytes[MEMORY_PER_CPU]);
	add_system(builder, kernel, "kernel/zswap", "zswap", bytes[MEMORY_ZSWAP]);
}

/* What any process maps is left out, so that of the others ends up unknown. */
static void add_cache(struct builder *builder)
{
	const uint64_t *bytes = builder->snapshot->counters;
	uint64_t held = measure_whole(builder->held_shmem);
	uint64_t unmapped =
		less(bytes[MEMORY_BUFFERS] + bytes[MEMORY_CACHED], bytes[MEMORY_MAPPED] + held);
	uint64_t shmem = less(bytes[MEMORY_SHMEM], measure_whole(builder->mapped_shmem) + held);
	size_t cache = add_system(builder, TREE_ROOT, "cache", "unmapped page cache", unmapped);

	/* The kernel does not say how much shared memory is mapped: only all processes do. */
	if (builder->snapshot->about.scope != SNAPSHOT_ALL)
		return;
	add_system(builder, cache, "cache/files", "files", less(unmapped, shmem));
	add_system(builder, cache, "cache/shmem", "tmpfs and shared memory", MIN(shmem, unmapped));
}

static void add_unknown(struct builder *builder)
{
	uint64_t unknown = builder->snapshot->counters[MEMORY_TOTAL];

	tree_add_up(&builder->tree);
	for (size_t i = TREE_ROOT + 1; i < builder->tree.nodes.count; i++)
		if (builder->tree.nodes.items[i].parent == TREE_ROOT)
			unknown = less(unknown, builder->tree.nodes.items[i].bytes);
	tree_add(&builder->tree, TREE_ROOT, NODE_UNKNOWN, "unknown", "unknown", unknown);
}

struct tree memory_tree_of(const struct snapshot *snapshot)
{
	if (snapshot->about.scope == SNAPSHOT_IMPORTED)
		return tree_arranged(&snapshot->imported);

	const uint64_t *bytes = snapshot->counters;
	struct builder builder = { .snapshot = snapshot };

	add_system(&builder, TREE_ROOT, "physmem", "physical memory", bytes[MEMORY_TOTAL]);
	add_system(&builder, TREE_ROOT, "free", "free", bytes[MEMORY_FREE]);
	add_system(&builder, TREE_ROOT, "per_cpu_free", "free in per-CPU lists",
		   bytes[MEMORY_PER_CPU_FREE]);
	add_kernel(&builder);
	builder.processes = add_system(&builder, TREE_ROOT, "processes", "processes", 0);
	ARRAY_FOR_EACH(process, &snapshot->processes)
		find_users(&builder, *process);
	ARRAY_FOR_EACH(process, &snapshot->processes)
		add_process(&builder, *process);
	add_cache(&builder);
	add_system(&builder, TREE_ROOT, "hugetlb", "rest of the huge page pool",
		   less(bytes[MEMORY_HUGETLB], measure_whole(builder.hugetlb)));
	add_unknown(&builder);

	struct tree arranged = tree_arranged(&builder.tree);

	tree_clear(&builder.tree);
	id_map_clear(&builder.cgroups, free);
	id_map_clear(&builder.objects, free);
	return arranged;
}
