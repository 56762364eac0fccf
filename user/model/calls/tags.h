/* Sets of key=value tags. Each set is kept once and known by a number; 0 is the empty one. */
#pragma once

#include "base/id_map.h"
#include "model/common/options.h"

#define TAG_SET_BITS 20
#define TAG_SET_MAX_TAGS 32

struct tag {
	char *key;
	char *text;        /* "key=value" */
	const char *value; /* within the text */
};

struct tag_set {
	uint32_t id, count;
	const struct tag *tags[]; /* by key, and then by value */
};

/* A zeroed table is empty. */
struct tag_table {
	struct id_map tags_by_hash, sets_by_hash;
	ARRAY(void *) sets;
	bool overflowed; /* a set was too large, or there were too many, and tags were dropped */
};

void tag_table_deinit(struct tag_table *table);
const struct tag_set *tag_table_set(const struct tag_table *table, uint32_t set);

uint32_t tags_add(struct tag_table *table, uint32_t set, const char *key, const char *value);
uint32_t tags_combine(struct tag_table *table, uint32_t first, uint32_t second, bool first_wins);

static inline uint32_t tags_union(struct tag_table *table, uint32_t first, uint32_t second)
{
	return first && second ? tags_combine(table, first, second, false) : first | second;
}

/* The tags of a call: its own, and those of its relatives under the keys that it lacks. */
static inline uint32_t tags_of_call(struct tag_table *table, uint32_t own, uint32_t above,
				    uint32_t below)
{
	uint32_t inherited = tags_union(table, above, below);

	return own && inherited ? tags_combine(table, own, inherited, true) : own | inherited;
}

bool tags_satisfy(const struct tag_table *table, uint32_t set,
		  const struct tag_conditions *conditions);
int tag_set_compare(const struct tag_set *a, const struct tag_set *b);
