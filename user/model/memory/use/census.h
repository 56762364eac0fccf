/* The small objects in an interpreter's own heap, by type: at the first count and at the latest. */
#pragma once

#include "base/id_map.h"
#include "event/usage.h"

#define CENSUS_MAX_TYPES 4096

struct census_type {
	uint32_t census; /* the latest that listed it */
	bool is_class;
	uint64_t objects, bytes;
	uint64_t first_objects, first_bytes;
	char name[];
};

/* A zeroed one is empty. */
struct census {
	struct id_map types;
	uint32_t first, latest;
	uint64_t first_ns, latest_ns;
};

void census_clear(struct census *census);
void census_add(struct census *census, const struct heap_type_event *event, uint64_t time_ns);
/* Makes the latest count the first. */
void census_reset_activity(struct census *census);
