#include "model/io/files.h"

#include <string.h>

#define KEPT_DISK_FILES 4096
#define KEPT_OTHER_FILES 1024
#define DELETED " (deleted)"

static void deinit_file(void *row)
{
	free(((struct io_file *)row)->name);
}

void io_files_init(struct io_files *files)
{
	for (int kind = 0; kind < DESCRIPTOR_KINDS; kind++)
		ledger_init(&files->by_kind[kind],
			    kind == DESCRIPTOR_DISK ? KEPT_DISK_FILES : KEPT_OTHER_FILES,
			    deinit_file);
}

void io_files_deinit(struct io_files *files)
{
	for (int kind = 0; kind < DESCRIPTOR_KINDS; kind++)
		ledger_deinit(&files->by_kind[kind]);
}

static struct io_file *find(const struct ledger *ledger, const char *name, size_t length)
{
	struct io_file *file = ledger_find(ledger, hash_bytes(name, length));

	if (!file || strncmp(file->name, name, length) != 0 || file->name[length])
		return NULL;
	ledger_touch(&file->row);
	return file;
}

/* The length of @name without the kernel's mark for an unlinked file. */
static size_t unmarked_length(const char *name)
{
	size_t length = strlen(name);
	size_t mark = strlen(DELETED);

	return length > mark && strcmp(name + length - mark, DELETED) == 0 ? length - mark : length;
}

/* The whole name comes first, as a living file's can end like the mark. */
static struct io_file *find_even_if_deleted(const struct ledger *ledger, const char *name)
{
	struct io_file *file = find(ledger, name, strlen(name));

	if (file)
		return file;
	file = find(ledger, name, unmarked_length(name));
	if (file)
		file->deleted = true;
	return file;
}

static void set_name(struct io_file *file, const char *name)
{
	free(file->name);
	file->name = xstrdup(name);
	file->deleted = name[unmarked_length(name)] != '\0';
	ledger_change_key(&file->row, hash_text(name));
}

static struct io_file *add(struct io_files *files, enum descriptor_kind kind, const char *name)
{
	struct io_file *file = ledger_add(&files->by_kind[kind], LEDGER_NO_KEY, sizeof(*file));

	file->kind = kind;
	set_name(file, name);
	return file;
}

struct io_file *io_files_opened(struct io_files *files, enum descriptor_kind kind, const char *name)
{
	struct io_file *file = find(&files->by_kind[kind], name, strlen(name));

	if (!file)
		return add(files, kind, name);
	file->deleted = name[unmarked_length(name)] != '\0';
	return file;
}

struct io_file *io_files_named(struct io_files *files, enum descriptor_kind kind, const char *name)
{
	struct io_file *file = find_even_if_deleted(&files->by_kind[kind], name);

	return file ? file : add(files, kind, name);
}

struct io_file *io_files_rename(struct io_file *file, const char *name)
{
	struct io_file *heir = find_even_if_deleted(file->row.ledger, name);

	if (!heir) {
		set_name(file, name);
		return file;
	}
	if (heir != file) {
		io_usage_add(&heir->row.usage, &file->row.usage);
		file->row.usage = (struct io_usage){ 0 };
	}
	return heir;
}
