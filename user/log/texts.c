#include "log/texts.h"

#include "event/event.h"

void texts_reset(struct texts *texts)
{
	id_map_clear(&texts->by_hash, NULL);
	texts->entries[0] = (struct text){ "", 0 };
	texts->count = texts->stored_bytes = 0;
}

uint64_t texts_intern(struct texts *texts, const char *text, uint64_t guess)
{
	if (!*text)
		return 0;
	if (strcmp(text, texts->entries[guess].bytes) == 0)
		return guess;

	size_t length = strlen(text);
	uint64_t hash = hash_bytes(text, length);
	struct text *entry = id_map_get(&texts->by_hash, hash);

	if (!entry || strcmp(text, entry->bytes) != 0) {
		entry = &texts->entries[++texts->count];
		entry->bytes = memcpy(texts->stored + texts->stored_bytes, text, length + 1);
		entry->length = length;
		texts->stored_bytes += length + 1;
		id_map_put(&texts->by_hash, hash, entry);
	}
	return entry - texts->entries;
}

bool texts_load(struct texts *texts, struct cursor stored)
{
	texts_reset(texts);
	while (cursor_left(&stored)) {
		struct text text = { .bytes = (const char *)stored.at };

		text.length = strnlen(text.bytes, cursor_left(&stored));
		cursor_take(&stored, text.length + 1);
		if (stored.failed || text.length > EVENT_TEXT_MAX ||
		    texts->count == CHUNK_MAX_TEXTS)
			return false;
		texts->entries[++texts->count] = text;
	}
	return true;
}
