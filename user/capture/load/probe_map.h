/* The reader's way into a hash map of the probes. bpf/core/errand.h says why it is a program. */
#pragma once

#include "bpf/core/control.h"

struct bpf_map;
struct bpf_program;

struct probe_map {
	const struct bpf_map *map;
	const struct bpf_program *program;
	struct errand *errand;
};

/* For the map @name of a loaded @skeleton, which has a DEFINE_ERRAND(). */
#define PROBE_MAP(skeleton, name, shared)                                                          \
	((struct probe_map){ (skeleton)->maps.name, (skeleton)->progs.name##_errand,               \
			     &(shared)->errand })

/* Leaves @value as it is if there is no such entry. */
bool probe_map_get(const struct probe_map *map, const void *key, void *value);
void probe_map_put(const struct probe_map *map, const void *key, const void *value);
bool probe_map_delete(const struct probe_map *map, const void *key);
/* Gives the first key if @previous is NULL. */
bool probe_map_next_key(const struct probe_map *map, const void *previous, void *key);
