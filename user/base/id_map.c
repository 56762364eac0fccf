#include "base/id_map.h"

#include <stdlib.h>

#include "base/alloc.h"

void id_map_clear(struct id_map *map, void (*free_value)(void *))
{
	size_t position = 0;

	for (void *value; free_value && (value = id_map_next(map, &position));)
		free_value(value);
	free(map->slots);
	*map = (struct id_map){ 0 };
}

/* The slot that holds @key, or the empty one where it belongs. */
static size_t find_slot(const struct id_map *map, uint64_t key)
{
	size_t mask = map->capacity - 1;
	size_t at = hash_u64(key) & mask;

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & mask;
	return at;
}

static void grow(struct id_map *map)
{
	struct id_map old = *map;

	map->capacity = MAX(2 * old.capacity, 8);
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			map->slots[find_slot(map, old.slots[i].key)] = old.slots[i];
	free(old.slots);
}

void *id_map_put(struct id_map *map, uint64_t key, void *value)
{
	if (4 * (map->count + 1) > 3 * map->capacity)
		grow(map);

	struct id_map_slot *slot = &map->slots[find_slot(map, key)];
	void *previous = slot->value;

	*slot = (struct id_map_slot){ key, value };
	map->count += !previous;
	return previous;
}

void *id_map_remove(struct id_map *map, uint64_t key)
{
	if (!map->count)
		return NULL;

	size_t mask = map->capacity - 1;
	size_t gap = find_slot(map, key);
	void *removed = map->slots[gap].value;

	if (!removed)
		return NULL;
	/* Pull back each later entry whose probe sequence passes over the gap. */
	for (size_t at = (gap + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - hash_u64(map->slots[at].key)) & mask) >= ((at - gap) & mask)) {
			map->slots[gap] = map->slots[at];
			gap = at;
		}
	}
	map->slots[gap].value = NULL;
	map->count--;
	return removed;
}

void *id_map_next(const struct id_map *map, size_t *position)
{
	while (*position < map->capacity) {
		void *value = map->slots[(*position)++].value;

		if (value)
			return value;
	}
	return NULL;
}

uint64_t id_map_key_at(const struct id_map *map, size_t position)
{
	return map->slots[position - 1].key;
}
