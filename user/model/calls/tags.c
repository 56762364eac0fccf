#include "model/calls/tags.h"

#define MOST_SETS ((1U << TAG_SET_BITS) - 1)

/* A set in the making. */
struct draft {
	uint32_t count;
	const struct tag *tags[TAG_SET_MAX_TAGS];
};

static void free_tag(void *item)
{
	struct tag *tag = item;

	free(tag->key);
	free(tag->text);
	free(tag);
}

void tag_table_deinit(struct tag_table *table)
{
	id_map_clear(&table->tags_by_hash, free_tag);
	id_map_clear(&table->sets_by_hash, free);
	ARRAY_FREE(&table->sets);
}

const struct tag_set *tag_table_set(const struct tag_table *table, uint32_t set)
{
	static const struct tag_set empty;

	return set ? table->sets.items[set - 1] : &empty;
}

static const struct tag *intern_tag(struct tag_table *table, const char *key, const char *value)
{
	uint64_t hash = hash_combine(hash_text(key), hash_u64(hash_text(value)));
	struct tag *tag;

	for (; (tag = id_map_get(&table->tags_by_hash, hash)); hash++)
		if (strcmp(tag->key, key) == 0 && strcmp(tag->value, value) == 0)
			return tag;
	tag = NEW(struct tag);
	tag->key = xstrdup(key);
	tag->text = xasprintf("%s=%s", key, value);
	tag->value = tag->text + strlen(key) + 1;
	id_map_put(&table->tags_by_hash, hash, tag);
	return tag;
}

/* Returns @fallback if there is no room for another set. */
static uint32_t intern_set(struct tag_table *table, const struct draft *draft, uint32_t fallback)
{
	size_t size = draft->count * sizeof(const struct tag *);
	uint64_t hash = hash_bytes(draft->tags, size);
	struct tag_set *set;

	for (; (set = id_map_get(&table->sets_by_hash, hash)); hash++)
		if (set->count == draft->count && memcmp(set->tags, draft->tags, size) == 0)
			return set->id;
	if (table->sets.count == MOST_SETS) {
		table->overflowed = true;
		return fallback;
	}
	set = xcalloc(1, sizeof(*set) + size);
	memcpy(set->tags, draft->tags, size);
	set->count = draft->count;
	ARRAY_PUSH(&table->sets, set);
	set->id = table->sets.count;
	id_map_put(&table->sets_by_hash, hash, set);
	return set->id;
}

static int compare_tags(const struct tag *a, const struct tag *b)
{
	int order = strcmp(a->key, b->key);

	return order ? order : strcmp(a->value, b->value);
}

static void insert(struct tag_table *table, struct draft *draft, const struct tag *tag)
{
	uint32_t at = 0;

	for (uint32_t i = 0; i < draft->count; i++)
		if (draft->tags[i] == tag)
			return;
	if (draft->count == TAG_SET_MAX_TAGS) {
		table->overflowed = true;
		return;
	}
	for (at = draft->count++; at && compare_tags(draft->tags[at - 1], tag) > 0; at--)
		draft->tags[at] = draft->tags[at - 1];
	draft->tags[at] = tag;
}

static struct draft draft_of(const struct tag_set *set)
{
	struct draft draft = { .count = set->count };

	for (uint32_t i = 0; i < set->count; i++)
		draft.tags[i] = set->tags[i];
	return draft;
}

uint32_t tags_add(struct tag_table *table, uint32_t set, const char *key, const char *value)
{
	struct draft draft = draft_of(tag_table_set(table, set));

	if (table->tags_by_hash.count == MOST_SETS) {
		table->overflowed = true;
		return set;
	}
	insert(table, &draft, intern_tag(table, key, value));
	return intern_set(table, &draft, set);
}

/* With NULL for @values, any will do. */
static bool has_key(const struct tag_set *set, const char *key, const struct patterns *values)
{
	for (uint32_t i = 0; i < set->count; i++)
		if (strcmp(set->tags[i]->key, key) == 0 &&
		    (!values || patterns_match(values, set->tags[i]->value)))
			return true;
	return false;
}

uint32_t tags_combine(struct tag_table *table, uint32_t first, uint32_t second, bool first_wins)
{
	const struct tag_set *ours = tag_table_set(table, first);
	const struct tag_set *theirs = tag_table_set(table, second);
	struct draft draft = draft_of(ours);

	for (uint32_t i = 0; first != second && i < theirs->count; i++)
		if (!first_wins || !has_key(ours, theirs->tags[i]->key, NULL))
			insert(table, &draft, theirs->tags[i]);
	return draft.count == ours->count ? first : intern_set(table, &draft, first);
}

bool tags_satisfy(const struct tag_table *table, uint32_t set,
		  const struct tag_conditions *conditions)
{
	ARRAY_FOR_EACH(condition, &conditions->all)
		if (!has_key(tag_table_set(table, set), condition->key, &condition->values))
			return false;
	return true;
}

int tag_set_compare(const struct tag_set *a, const struct tag_set *b)
{
	for (uint32_t i = 0; i < MIN(a->count, b->count); i++)
		if (a->tags[i] != b->tags[i])
			return compare_tags(a->tags[i], b->tags[i]);
	return COMPARE(a->count, b->count);
}
