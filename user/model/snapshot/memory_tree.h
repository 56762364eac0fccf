/* Where all physical memory went, by a snapshot. */
#pragma once

#include "model/snapshot/snapshot.h"

/* A process's node has an id that is this and its pid, here as in a memgraph file. */
#define PROCESS_ID_PREFIX "p/"

/* Arranged; the caller clears it. */
struct tree memory_tree_of(const struct snapshot *snapshot);
