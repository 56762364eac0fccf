#include "model/memory/use/census.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

void census_clear(struct census *census)
{
	id_map_clear(&census->types, free);
}

void census_add(struct census *census, const struct heap_type_event *event, uint64_t time_ns)
{
	struct census_type *type = id_map_get(&census->types, hash_text(event->name));

	if (!census->types.count) {
		census->first = event->census;
		census->first_ns = time_ns;
	}
	census->latest = event->census;
	census->latest_ns = time_ns;
	if (!type && census->types.count >= CENSUS_MAX_TYPES)
		return;
	if (!type) {
		type = xcalloc(1, sizeof(*type) + strlen(event->name) + 1);
		memcpy(type->name, event->name, strlen(event->name));
		id_map_put(&census->types, hash_text(event->name), type);
	}
	if (type->census != event->census) /* or else it is a namesake from another module */
		type->objects = type->bytes = 0;
	type->census = event->census;
	type->is_class = event->is_class;
	type->objects += event->objects;
	type->bytes += event->bytes;
	if (event->census == census->first) {
		type->first_objects = type->objects;
		type->first_bytes = type->bytes;
	}
}

void census_reset_activity(struct census *census)
{
	census->first = census->latest;
	census->first_ns = census->latest_ns;
	ID_MAP_FOR_EACH(struct census_type, type, &census->types) {
		type->first_objects = type->census == census->latest ? type->objects : 0;
		type->first_bytes = type->census == census->latest ? type->bytes : 0;
	}
}
