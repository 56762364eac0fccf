#include "symbols/python/census.h"

#include <fcntl.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/id_map.h"
#include "host/maps_line.h"
#include "host/pagemap.h"
#include "host/procfs.h"
#include "host/text_file.h"
#include "symbols/frames/target_memory.h"

#define MOST_POOLS 4096
#define MOST_TYPES 8192 /* with the words that turn out to be none */
#define TYPES_SENT 48
#define LARGEST_POOL_BYTES (16 * KIB)
#define LARGEST_VMA_BYTES (256 * GIB)
#define GRAIN 16
#define SIZE_CLASSES 32

/* These are part of Python's ABI. */
#define OBJECT_TYPE 8
#define TYPE_NAME 24
#define TYPE_FLAGS 168
#define FLAG_IMMUTABLE (1U << 8)
#define FLAG_HEAP_TYPE (1U << 9)
#define FLAG_METATYPE (1U << 31)
/* Before an object there may be the collector's links, and before those its attributes'. */
#define MOST_BYTES_BEFORE 32

struct pool_header {
	uint64_t used, free_block, next, previous;
	uint32_t arena, size_class, next_offset, last_offset;
};

struct counted_type {
	char name[64]; /* "" if it is no type */
	bool is_class;
	uint64_t objects, bytes;
};

struct census {
	uint32_t pid;
	size_t pool_bytes;
	struct id_map types; /* by address */
	struct counted_type others;
};

typedef ARRAY(uint64_t) addresses;

/* Those aligned as pools are. Reading a page that is not resident would make it so. */
static void find_places(addresses *places, size_t pool_bytes, int pagemap,
			const struct vma_info *vma)
{
	size_t page = getpagesize();
	uint64_t entries[WINDOW_PAGES];

	for (uint64_t at = vma->start; (at = pagemap_skip_absent(pagemap, at, vma->end)) < vma->end;
	     at += WINDOW_PAGES * page) {
		size_t count = MIN(WINDOW_PAGES, (vma->end - at) / page);

		if (!pagemap_read(pagemap, at, entries, count))
			return;
		for (size_t i = 0; i < count; i++)
			if (entries[i] & PAGEMAP_PRESENT && (at + i * page) % pool_bytes == 0)
				ARRAY_PUSH(places, at + i * page);
		if (count < WINDOW_PAGES)
			return;
	}
}

static struct counted_type *read_type(struct census *census, uint64_t address)
{
	struct counted_type *type = NEW(struct counted_type);
	uint64_t metatype = target_word(census->pid, address + OBJECT_TYPE);
	uint64_t flags = target_word(census->pid, address + TYPE_FLAGS);

	id_map_put(&census->types, address, type);
	type->is_class = (flags & (FLAG_HEAP_TYPE | FLAG_IMMUTABLE)) == FLAG_HEAP_TYPE;
	if (!(target_word(census->pid, metatype + TYPE_FLAGS) & FLAG_METATYPE) ||
	    !(target_word(census->pid,
			  target_word(census->pid, metatype + OBJECT_TYPE) + TYPE_FLAGS) &
	      FLAG_METATYPE) ||
	    !target_text(census->pid, target_word(census->pid, address + TYPE_NAME), type->name,
			 sizeof(type->name)))
		*type->name = '\0';
	return type;
}

/* An object starts with a count of references, which no pointer looks like, and its type. */
static struct counted_type *type_of_block(struct census *census, const uint64_t *words, size_t size)
{
	for (size_t offset = 0; offset <= MOST_BYTES_BEFORE && offset + GRAIN <= size;
	     offset += GRAIN) {
		uint64_t references = words[offset / sizeof(*words)];
		uint64_t address = words[offset / sizeof(*words) + 1];

		if (!(uint32_t)references || (uint16_t)(references >> 32) ||
		    address % sizeof(*words) || address < 64 * KIB || address >> 47)
			continue;

		struct counted_type *type = id_map_get(&census->types, address);

		if (!type && census->types.count < MOST_TYPES)
			type = read_type(census, address);
		if (type && *type->name)
			return type;
	}
	return &census->others;
}

static bool makes_sense(const struct census *census, const struct pool_header *pool)
{
	return pool->size_class < SIZE_CLASSES && (uint32_t)pool->used &&
	       pool->last_offset == census->pool_bytes - (pool->size_class + 1) * (size_t)GRAIN &&
	       pool->next_offset >= sizeof(*pool) && pool->next_offset <= census->pool_bytes;
}

static void count_pool(struct census *census, uint64_t address)
{
	uint64_t words[LARGEST_POOL_BYTES / sizeof(uint64_t)];
	bool is_free[LARGEST_POOL_BYTES / GRAIN] = { false };
	struct pool_header pool;

	if (!target_read(census->pid, address, &pool, sizeof(pool)) ||
	    !makes_sense(census, &pool) ||
	    !target_read(census->pid, address, words, pool.next_offset))
		return;
	memcpy(&pool, words, offsetof(struct pool_header, next));

	size_t size = (pool.size_class + 1) * (size_t)GRAIN;

	for (uint64_t offset = pool.free_block - address;
	     offset < align_down(pool.next_offset, GRAIN) && offset % GRAIN == 0 &&
	     !is_free[offset / GRAIN];
	     offset = words[offset / sizeof(*words)] - address)
		is_free[offset / GRAIN] = true;
	for (size_t offset = sizeof(pool); offset + size <= pool.next_offset; offset += size) {
		if (is_free[offset / GRAIN])
			continue;

		struct counted_type *type =
			type_of_block(census, words + offset / sizeof(*words), size);

		type->objects++;
		type->bytes += size;
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct counted_type *a = left, *b = right;

	return COMPARE(b->bytes, a->bytes) ?: strcmp(a->name, b->name);
}

static void send_types(const struct census *census, const struct census_request *request,
		       uint64_t scale)
{
	ARRAY(struct counted_type) types = { 0 };

	ARRAY_PUSH(&types, census->others);
	ID_MAP_FOR_EACH(const struct counted_type, type, &census->types)
		ARRAY_PUSH(&types, *type);
	ARRAY_SORT(&types, largest_first);
	types.count = MIN(types.count, TYPES_SENT);
	ARRAY_FOR_EACH(type, &types)
		if (type->objects)
			listener_send(request->listener,
				      &(struct event){ .type = EVENT_HEAP_TYPE,
						       .pid = request->pid,
						       .heap_type = { request->number, type->name,
								      type->is_class,
								      type->objects * scale,
								      type->bytes * scale } });
	ARRAY_FREE(&types);
}

static size_t pool_bytes_of(const struct census_request *request)
{
	return request->minor < 10 ? 4 * KIB : LARGEST_POOL_BYTES;
}

/* The pools are chosen by their addresses, so that one census has the same as the last. */
void python_count_pools(const struct census_request *request, const uint64_t *places, size_t count)
{
	struct census census = { request->pid, pool_bytes_of(request),
				 .others.name = "(storage of lists, dicts and the like)" };
	uint64_t scale = 1;

	while (count / scale > MOST_POOLS)
		scale *= 2;
	for (size_t i = 0; i < count; i++)
		if (hash_u64(places[i]) % scale == 0)
			count_pool(&census, places[i]);
	if (target_is_readable(request->pid))
		send_types(&census, request, scale);
	id_map_clear(&census.types, free);
}

void python_census(const struct census_request *request)
{
	AUTO_CLOSE int pagemap = procfs_open(request->pid, "pagemap", O_RDONLY);
	addresses places = { 0 };

	FOR_EACH_LINE(each, "/proc/%u/maps", request->pid) {
		struct vma_info vma = { 0 };

		if (!maps_line_mapping(each.line, &vma) && !vma.inode &&
		    (!*vma.name || strncmp(vma.name, "[anon:", strlen("[anon:")) == 0) &&
		    (vma.flags & VMA_PERMISSIONS) == (VMA_READ | VMA_WRITE) &&
		    vma.end - vma.start <= LARGEST_VMA_BYTES)
			find_places(&places, pool_bytes_of(request), pagemap, &vma);
	}
	python_count_pools(request, places.items, places.count);
	ARRAY_FREE(&places);
}
