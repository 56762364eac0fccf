#include "export/common/numbering.h"

void numbering_clear(struct numbering *numbering)
{
	ARRAY_FOR_EACH(text, &numbering->texts)
		free(*text);
	ARRAY_FREE(&numbering->texts);
	id_map_clear(&numbering->by_hash, NULL);
}

/* Texts with the same hash take the keys that follow it. @key is left at the first free one. */
static size_t search(const struct numbering *numbering, const char *text, uint64_t *key)
{
	for (*key = hash_text(text);; ++*key) {
		uintptr_t successor = (uintptr_t)id_map_get(&numbering->by_hash, *key);

		if (!successor)
			return NO_NUMBER;
		if (strcmp(numbering->texts.items[successor - 1], text) == 0)
			return successor - 1;
	}
}

size_t numbering_find(const struct numbering *numbering, const char *text)
{
	uint64_t key;

	return search(numbering, text, &key);
}

size_t numbering_add(struct numbering *numbering, const char *text)
{
	uint64_t key;
	size_t number = search(numbering, text, &key);

	if (number != NO_NUMBER)
		return number;
	ARRAY_PUSH(&numbering->texts, xstrdup(text));
	id_map_put(&numbering->by_hash, key, (void *)(uintptr_t)numbering->texts.count);
	return numbering->texts.count - 1;
}
