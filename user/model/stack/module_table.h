/* The files that stacks have passed through. */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "event/trace.h"

#define MODULE_TABLE_MAX 4096

struct known_module {
	char *name, *path, *build_id;
	bool ambiguous; /* a file with another build id has had the same name */
};

/* A zeroed table is empty. */
struct module_table {
	ARRAY(struct known_module *) modules; /* the first of each name, in order of appearance */
	struct id_map by_name;
};

void module_table_deinit(struct module_table *table);
void module_table_add(struct module_table *table, const struct module_event *event);
