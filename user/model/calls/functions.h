/* The functions that calls refer to. Ids with the same name and module share one. */
#pragma once

#include "base/id_map.h"
#include "event/calls.h"
#include "model/common/options.h"

#define FUNCTION_INDEX_BITS 21

enum function_kind {
	FUNCTION_USER,
	FUNCTION_KERNEL,
	FUNCTION_FAULT, /* these two stand for events, and have names such as "[mmap]" */
	FUNCTION_SYSTEM_CALL,
};

struct function {
	uint32_t index; /* from 1 */
	enum function_kind kind;
	bool selected; /* by --function */
	bool preempts;
	char *name, *module;
	uint64_t timed_calls; /* since counting started */
};

/* A zeroed table is empty. */
struct function_table {
	struct id_map by_id, by_name;
};

void function_table_deinit(struct function_table *table);

/* An id keeps its first name. */
void function_table_define(struct function_table *table, const struct function_event *event,
			   const struct call_options *options);
struct function *function_table_intern(struct function_table *table, const char *name,
				       const char *module, enum function_kind kind,
				       const struct call_options *options);

/* NULL for an id that has not been defined. */
static inline struct function *function_table_find(const struct function_table *table, uint32_t id)
{
	return id_map_get(&table->by_id, id);
}

const char *function_kind_name(enum function_kind kind);
/* By name, and then by module. */
int function_compare(const struct function *a, const struct function *b);
