/* The distinct texts of one chunk, which its records refer to by number. Text 0 is "". */
#pragma once

#include "base/id_map.h"
#include "log/framing.h"

struct text {
	const char *bytes;
	size_t length;
};

struct texts {
	struct text entries[CHUNK_MAX_TEXTS + 1];
	size_t count; /* without text 0 */

	/* For writing: the texts end to end, each with its terminator. */
	char stored[CHUNK_MAX_PART_BYTES];
	size_t stored_bytes;
	struct id_map by_hash;
};

void texts_reset(struct texts *texts);

/* The number of @text, which is added if it is new; the caller has left room. @guess is tried
 * first. */
uint64_t texts_intern(struct texts *texts, const char *text, uint64_t guess);

/* Points the entries into @stored. False if it breaks a limit or lacks its last terminator. */
bool texts_load(struct texts *texts, struct cursor stored);
