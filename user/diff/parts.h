/* Sums the rows of the views' tables under keys that hold no address, pid or version. */
#pragma once

#include "diff/run.h"

typedef bool row_test(const struct table *table, size_t row);

row_test row_is_disk_file, row_is_one_process, row_sums_processes;

struct part_source {
	enum metric metric;
	enum part_kind kind;
	const struct table_schema *table;
	const char *value_key; /* NULL counts the rows */
	const char *name_key;  /* for a stack, what it did; NULL for malloc */
	row_test *wanted;      /* NULL for all rows */
};

struct part *parts_add(struct id_map *parts, uint64_t key, const char *name, uint64_t value);
void parts_add_table(struct run *run, enum metric metric, const struct part_source *source,
		     const struct report *report);
/* What each node of a memory tree holds apart from its children, unless it is free. Returns the
 * sum. */
struct figure parts_add_tree(struct id_map *parts, const struct table *tree);

/* Unknown if there is no such row. */
struct figure figure_in(const struct table *table, size_t row, const char *key);
