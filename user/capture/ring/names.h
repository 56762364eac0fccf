/* The names that the probes have sent, spelt as procfs spells them. */
#pragma once

#include "base/id_map.h"
#include "bpf/core/control.h"

struct kernel_name {
	uint64_t key, contents;
	uint64_t inode;
	uint32_t device;
	bool deleted;
	bool generic; /* it tells the kind of file, not which one */
	bool writable;
	uint8_t idle_sweeps; /* since the probes have forgotten it */
	char text[];
};

/* A zeroed table is empty. */
struct names {
	struct id_map by_key, by_contents;
	size_t added_since_sweep;
};

void names_clear(struct names *names);

/* @announced is the probes' table of the keys that they may still use. */
void names_add(struct names *names, const struct name_record *record,
	       const __u64 announced[NAME_SLOTS]);

static inline const struct kernel_name *names_by_key(const struct names *names, uint64_t key)
{
	return id_map_get(&names->by_key, key);
}

static inline const struct kernel_name *names_by_contents(const struct names *names,
							  uint64_t contents)
{
	return id_map_get(&names->by_contents, contents);
}
