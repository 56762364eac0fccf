/* The kernel's symbols, from a copy of /proc/kallsyms or from System.map, for bare addresses. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "event/event.h"

struct kernel_symbol {
	uint64_t address;
	size_t line; /* of two names for an address, the kernel prints the first */
	char *name, *module;
};

/* A zeroed table resolves nothing. */
struct kallsyms {
	ARRAY(struct kernel_symbol) symbols; /* by address */
	bool wanted;                         /* it is empty, and has met an address */
};

/* With NULL for @path, the table stays empty. It needs kallsyms_clear() even after an error. */
int kallsyms_load(struct kallsyms *table, const char *path, struct error *error);
void kallsyms_clear(struct kallsyms *table);

/*
 * Returns @event, unless that gives a function an address for a name. Then it returns @copy, which
 * has the name of the nearest symbol at or below the address.
 */
const struct event *kallsyms_resolve(struct kallsyms *table, const struct event *event,
				     struct event *copy);
