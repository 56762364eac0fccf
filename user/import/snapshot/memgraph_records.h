/* The records of a memgraph file that make its tree, and what each process is charged. */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "base/input.h"
#include "event/snapshot.h"

/* Those who use a VMO, among the processes in the file. */
struct vmo_users {
	uint64_t mappers, holders;
};

/* A VMO as one process lists it, or one of the two sizes of a process that lists none. */
struct memgraph_object {
	char *name;
	uint64_t bytes, share_count, mappings;
	bool mapped;
	const struct vmo_users *users; /* NULL for a size */
};

struct memgraph_record {
	enum node_kind kind;
	char *id, *parent, *name;
	uint64_t bytes;
	ARRAY(struct memgraph_object) objects;
};

/* A zeroed one is empty. */
struct memgraph {
	ARRAY(struct memgraph_record) records;
	struct id_map users; /* by koid */
};

/* Call memgraph_clear() even after an error. */
int memgraph_parse(struct memgraph *graph, struct input *input, struct error *error);
void memgraph_clear(struct memgraph *graph);

uint64_t memgraph_charge(const struct memgraph_object *object);

#define MEMGRAPH_OPENING "[{"
