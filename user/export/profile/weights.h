/* The figures that tables give by stack, which folded stacks and pprof profiles are made of. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct weight {
	const char *name;
	const char *unit; /* as pprof spells it */
	const struct view *view;
	const struct table_schema *table; /* its rows have frames, or are the nodes of a tree */
	const char *key;
	const char *label_key;  /* the column that tells rows apart where they have no stack */
	const char *flat_key;   /* in the table of functions, for a profile that knows no callers */
	bool includes_children; /* in a table that is a tree */
	bool needs_rows;        /* most traces have none, and are better off without it */
};

/* In the order in which they serve as the default. The last has no name. */
extern const struct weight weights[];

const char *weight_names(size_t index);
