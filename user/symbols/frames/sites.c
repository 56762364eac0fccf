#include "symbols/frames/sites.h"

#include <stdlib.h>

#include "base/alloc.h"

#define GENERATION_BYTES (2 * MIB)
/* A slot in a half-empty map, and the allocator's headers. */
#define SITE_OVERHEAD 80

static void free_site(void *pointer)
{
	struct site *site = pointer;

	code_clear(&site->code);
	free(site);
}

void sites_clear(struct sites *sites)
{
	id_map_clear(&sites->young, free_site);
	id_map_clear(&sites->old, free_site);
	sites->young_bytes = 0;
}

static void make_young(struct sites *sites, uint64_t key, struct site *site)
{
	id_map_put(&sites->young, key, site);
	sites->young_bytes += SITE_OVERHEAD + sizeof(*site) +
			      (site->code.rule ? frame_rule_bytes(site->code.rule) : 0);
	ARRAY_FOR_EACH(frame, &site->code.frames)
		sites->young_bytes +=
			SITE_OVERHEAD + strlen(frame->text) + strlen(frame->place.file);
}

struct site *sites_find(struct sites *sites, uint64_t key)
{
	struct site *site = id_map_get(&sites->young, key);

	if (site)
		return site;
	site = id_map_remove(&sites->old, key);
	if (site)
		make_young(sites, key, site);
	return site;
}

struct site *sites_add(struct sites *sites, uint64_t key, struct code_description code)
{
	struct site *site = NEW(struct site);

	site_replace(site, code);
	make_young(sites, key, site);
	return site;
}

void site_replace(struct site *site, struct code_description code)
{
	code_clear(&site->code);
	code.frames.capacity = code.frames.count;
	code.frames.items =
		xreallocarray(code.frames.items, code.frames.count ?: 1, sizeof(struct code_frame));
	site->code = code;
	site->hash = 0;
	ARRAY_FOR_EACH(frame, &code.frames)
		site->hash = hash_combine(hash_combine(site->hash, hash_text(frame->text)),
					  hash_text(frame->place.file) + frame->place.line);
}

void sites_trim(struct sites *sites)
{
	if (sites->young_bytes < GENERATION_BYTES)
		return;
	id_map_clear(&sites->old, free_site);
	*sites = (struct sites){ .old = sites->young };
}
