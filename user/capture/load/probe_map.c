#include "capture/load/probe_map.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

static bool run_errand(const struct probe_map *map, enum errand_type type, const void *key)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);

	map->errand->type = type;
	memcpy(map->errand->key, key, bpf_map__key_size(map->map));
	return bpf_prog_test_run_opts(bpf_program__fd(map->program), &run) == 0 && run.retval;
}

bool probe_map_get(const struct probe_map *map, const void *key, void *value)
{
	if (!run_errand(map, ERRAND_GET, key))
		return false;
	memcpy(value, map->errand->value, bpf_map__value_size(map->map));
	return true;
}

void probe_map_put(const struct probe_map *map, const void *key, const void *value)
{
	memcpy(map->errand->value, value, bpf_map__value_size(map->map));
	run_errand(map, ERRAND_PUT, key);
}

bool probe_map_delete(const struct probe_map *map, const void *key)
{
	return run_errand(map, ERRAND_DELETE, key);
}

/* This system call, unlike the others on maps, holds back no probe. */
bool probe_map_next_key(const struct probe_map *map, const void *previous, void *key)
{
	return bpf_map_get_next_key(bpf_map__fd(map->map), previous, key) == 0;
}
