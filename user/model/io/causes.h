/* The join: block requests by process, file and reason, and the grounds for each attribution. */
#pragma once

#include "model/io/files.h"
#include "model/io/tasks.h"

enum io_basis {
	BASIS_SUBMITTER,
	BASIS_DIRTIER,
	BASIS_PAGE_OWNER,
	BASIS_JOURNAL, /* the filesystem did it for everyone */
	BASIS_NONE,    /* a kernel thread did it, for no one known */
	BASES,
};

struct io_cause {
	struct ledger_row row;
	struct io_process *process;
	struct io_file *file; /* NULL for none or unknown */
	enum block_reason reason;
	enum io_basis basis;
};

struct io_causes {
	struct ledger rows; /* of requests that have an owner */
	struct io_usage by_reason[BLOCK_REASONS][BASES];
};

void io_causes_init(struct io_causes *causes);
void io_causes_deinit(struct io_causes *causes);
void io_causes_reset_activity(struct io_causes *causes);

enum io_basis io_basis_of(const struct event *block_event);
const char *io_basis_name(enum io_basis basis);

/* @process and @file may be NULL. */
void io_causes_count(struct io_causes *causes, const struct event *block_event,
		     struct io_process *process, struct io_file *file);
