/*
 * Files, sockets and pipes by name. Each kind has a ledger to itself, so that a flood of short
 * connections cannot push out a disk file.
 */
#pragma once

#include "model/io/ledger.h"

struct io_file {
	struct ledger_row row;
	enum descriptor_kind kind;
	char *name;
	bool deleted;  /* it was last seen with " (deleted)" after its name */
	uint32_t disk; /* that of its latest block request, or 0 */
};

struct io_files {
	struct ledger by_kind[DESCRIPTOR_KINDS];
};

void io_files_init(struct io_files *files);
void io_files_deinit(struct io_files *files);

/* The row of a file that has just been opened as @name. */
struct io_file *io_files_opened(struct io_files *files, enum descriptor_kind kind,
				const char *name);
/* The same for a file that may have been unlinked since it got its row. */
struct io_file *io_files_named(struct io_files *files, enum descriptor_kind kind, const char *name);
/* Carries a disk file's totals over to @name, and returns the row that has them now. */
struct io_file *io_files_rename(struct io_file *file, const char *name);
