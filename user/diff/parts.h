/* Sums the rows of the views' tables under keys that hold no address, pid or version. */
#pragma once

#include "diff/run.h"

typedef bool row_test(const struct table *table, size_t row);

row_test row_is_disk_file, row_is_one_process, row_sums_processes;

struct part_source {
	enum metric metric;
	enum part_kind kind;
	const char *table;
	const char *value_key; /* NULL counts the rows */
	const char *name_key;  /* for a stack, what it did */
	row_test *wanted;      /* NULL for all rows */
};

void parts_clear(struct id_map *parts);

struct part *parts_add(struct id_map *parts, uint64_t key, const char *name, uint64_t value);
/* The parts of stacks point into the report's table. */
void parts_add_table(struct id_map *parts, const struct part_source *source,
		     const struct report *report);
/* What each node of a memory tree holds apart from its children, unless it is free. Returns the
 * sum. */
struct figure parts_add_tree(struct id_map *parts, const struct table *tree);

/* @cell may be NULL. */
struct figure figure_of_cell(const struct cell *cell);
/* Ignores the suffixes that a compiler gives its copies of a function, such as ".isra.0". */
uint64_t hash_function_name(const char *name, size_t length);
