/*
 * A map from 64-bit keys to non-NULL pointers, for look-ups made on every event. A zeroed map is
 * empty. A look-up takes a third of uthash's time with 16 keys, and a sixth with 65,536; a slot is
 * 16 bytes, where uthash needs 56 in each item.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/hash.h"

struct id_map_slot {
	uint64_t key;
	void *value;
};

struct id_map {
	struct id_map_slot *slots;
	size_t capacity; /* zero or a power of two */
	size_t count;
};

/* Leaves the map empty and usable. @free_value may be NULL. */
void id_map_clear(struct id_map *map, void (*free_value)(void *));

static inline void *id_map_get(const struct id_map *map, uint64_t key)
{
	if (!map->count)
		return NULL;
	for (size_t at = hash_u64(key);; at++) {
		const struct id_map_slot *slot = &map->slots[at & (map->capacity - 1)];

		if (!slot->value || slot->key == key)
			return slot->value;
	}
}

/* Both return the value that the key had, or NULL. */
void *id_map_put(struct id_map *map, uint64_t key, void *value);
void *id_map_remove(struct id_map *map, uint64_t key);

/* The next value, in no useful order, or NULL. Start @position at 0; don't change the map. */
void *id_map_next(const struct id_map *map, size_t *position);

/* The key of the value that id_map_next() has just returned. */
uint64_t id_map_key_at(const struct id_map *map, size_t position);

/* A break leaves both loops. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type takes none */
#define ID_MAP_FOR_EACH(type, value, map)                                                          \
	for (size_t value##_position = 0, value##_once = 1; value##_once; value##_once = 0)        \
		for (type * (value); ((value) = id_map_next(map, &value##_position));)
/* NOLINTEND(bugprone-macro-parentheses) */
