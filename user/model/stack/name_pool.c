#include "model/stack/name_pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

struct name {
	uint64_t hash;
	size_t holders;
	char text[];
};

static struct name *name_of(const char *text)
{
	return (struct name *)(text - offsetof(struct name, text));
}

void name_pool_deinit(struct name_pool *pool)
{
	id_map_clear(&pool->by_hash, NULL);
}

const char *name_pool_hold(struct name_pool *pool, const char *text)
{
	size_t length = strlen(text);
	uint64_t hash = hash_bytes(text, length);
	struct name *name = id_map_get(&pool->by_hash, hash);

	/* Of two texts with one hash, the older stays valid but is no longer found. */
	if (!name || strcmp(name->text, text) != 0) {
		name = xcalloc(1, sizeof(*name) + length + 1);
		name->hash = hash;
		memcpy(name->text, text, length + 1);
		id_map_put(&pool->by_hash, hash, name);
	}
	return name_pool_share(name->text);
}

const char *name_pool_share(const char *name)
{
	name_of(name)->holders++;
	return name;
}

void name_pool_drop(struct name_pool *pool, const char *name)
{
	struct name *entry = name_of(name);

	if (--entry->holders)
		return;
	if (id_map_get(&pool->by_hash, entry->hash) == entry)
		id_map_remove(&pool->by_hash, entry->hash);
	free(entry);
}
