#include "capture/ring/names.h"

#include <linux/magic.h>

#include "base/array.h"
#include "base/cleanup.h"

#define PIDFS_MAGIC 0x50494446
#define DELETED_SUFFIX " (deleted)"
#define SWEEP_AFTER (NAME_SLOTS / 2)
#define SWEEPS_FOR_WRITEBACK 16
#define TEXT_BYTES (NAME_LONG_BYTES + 64)

void names_clear(struct names *names)
{
	id_map_clear(&names->by_contents, NULL);
	id_map_clear(&names->by_key, free);
}

static void forget(struct names *names, struct kernel_name *name)
{
	if (id_map_get(&names->by_contents, name->contents) == name)
		id_map_remove(&names->by_contents, name->contents);
	free(id_map_remove(&names->by_key, name->key));
}

/* Records in the ring may still use a name. So may dirty pages, for half a minute. */
static unsigned sweeps_to_keep(const struct kernel_name *name)
{
	return name->writable && name->contents ? SWEEPS_FOR_WRITEBACK : 1;
}

static void sweep(struct names *names, const __u64 announced[NAME_SLOTS])
{
	ARRAY(struct kernel_name *) doomed = { 0 };
	size_t position = 0;

	for (struct kernel_name *name; (name = id_map_next(&names->by_key, &position));) {
		bool unused = announced[name->key % NAME_SLOTS] != name->key;

		name->idle_sweeps = unused ? name->idle_sweeps + 1 : 0;
		if (name->idle_sweeps > sweeps_to_keep(name))
			ARRAY_PUSH(&doomed, name);
	}
	ARRAY_FOR_EACH(name, &doomed)
		forget(names, *name);
	ARRAY_FREE(&doomed);
	names->added_since_sweep = 0;
}

/* The record has the components from the last to the first. */
static void spell_path(const struct name_record *record, char *text)
{
	char *next = stpcpy(text, record->cut_short ? "..." : "");

	for (size_t end = record->length; end;) {
		size_t start = end - 1;

		while (start && record->text[start - 1])
			start--;
		*next++ = '/';
		next = mempcpy(next, record->text + start, end - 1 - start);
		end = start;
	}
	if (next == text)
		*next++ = '/';
	stpcpy(next, record->deleted ? DELETED_SUFFIX : "");
}

/* Each of these filesystems has its own way to name a file. */
static void spell_pseudo(const struct name_record *record, const char *base,
			 struct kernel_name *facts, char *text)
{
	facts->generic = true;
	switch (record->filesystem_magic) {
	case PIPEFS_MAGIC:
		snprintf(text, TEXT_BYTES, "pipe");
		break;
	case SOCKFS_MAGIC:
		snprintf(text, TEXT_BYTES, "socket:[%llu]", record->inode);
		break;
	case NSFS_MAGIC:
		snprintf(text, TEXT_BYTES, "namespace:[%llu]", record->inode);
		break;
	case PIDFS_MAGIC:
		snprintf(text, TEXT_BYTES, "anon_inode:[pidfd]");
		break;
	case ANON_INODE_FS_MAGIC:
		snprintf(text, TEXT_BYTES, "anon_inode:%s", base);
		break;
	case DMA_BUF_MAGIC:
		snprintf(text, TEXT_BYTES, "/dmabuf:%s", base);
		break;
	default:
		snprintf(text, TEXT_BYTES, "/%s" DELETED_SUFFIX, base);
		facts->generic = false;
		facts->deleted = true;
	}
}

static void spell(const struct name_record *record, struct kernel_name *facts, char *text)
{
	const char *base = record->length ? record->text : "";

	switch (record->style) {
	case NAME_PATH:
		spell_path(record, text);
		facts->deleted = record->deleted;
		break;
	case NAME_PSEUDO:
		spell_pseudo(record, base, facts, text);
		break;
	case NAME_ANON:
		snprintf(text, TEXT_BYTES, "[anon:%s]", base);
		break;
	case NAME_ANON_SHARED:
		snprintf(text, TEXT_BYTES, "[anon_shmem:%s]", base);
		break;
	default:
		snprintf(text, TEXT_BYTES, "%s", base);
	}
}

/* Whether @known is the same name, and will be kept for longer. */
static bool is_written(const struct kernel_name *known, const struct kernel_name *name)
{
	return known && known->writable && strcmp(known->text, name->text) == 0;
}

void names_add(struct names *names, const struct name_record *record,
	       const __u64 announced[NAME_SLOTS])
{
	struct kernel_name facts = { .key = record->key,
				     .contents = record->contents,
				     .inode = record->inode,
				     .device = record->device,
				     .writable = record->writable };
	struct kernel_name *name = id_map_get(&names->by_key, record->key);
	char text[TEXT_BYTES];

	if (name)
		forget(names, name);
	if (++names->added_since_sweep > SWEEP_AFTER)
		sweep(names, announced);
	spell(record, &facts, text);

	size_t size = strlen(text) + 1;

	name = xcalloc(1, sizeof(*name) + size);
	*name = facts;
	memcpy(name->text, text, size);
	id_map_put(&names->by_key, name->key, name);
	if (name->contents &&
	    (name->writable || !is_written(names_by_contents(names, name->contents), name)))
		id_map_put(&names->by_contents, name->contents, name);
}
