/* Descriptor lifetimes: what each number of each process referred to, from when to when. */
#pragma once

#include "model/io/files.h"
#include "model/io/tasks.h"

struct io_descriptor {
	struct ledger_row row;
	struct io_process *process;
	struct io_file *file;
	int32_t fd;
	uint32_t identity;
	char *generic_name; /* if set, the file's name is this with the process's added */
	bool announced;     /* otherwise nothing is known but the number */
	bool seen_opening, closed;
	uint64_t opened_ns, closed_ns;
};

struct io_descriptors {
	struct ledger lifetimes;
	struct io_files *files;
};

void io_descriptors_init(struct io_descriptors *descriptors, struct io_files *files);
void io_descriptors_deinit(struct io_descriptors *descriptors);

/* The open one, or NULL. @process may be NULL. */
static inline struct io_descriptor *io_descriptor_find(const struct io_process *process, int32_t fd)
{
	return process && fd >= 0 ? id_map_get(&process->descriptors, (uint64_t)fd) : NULL;
}

void io_descriptors_announce(struct io_descriptors *descriptors, struct io_process *process,
			     const struct event *event);
/* Begins a lifetime for a number that is used without having been announced. */
struct io_descriptor *io_descriptors_add_unknown(struct io_descriptors *descriptors,
						 struct io_process *process, int32_t fd);
/* Brings generic names up to date with the name that an exec gave the process. */
void io_descriptors_follow_exec(struct io_descriptors *descriptors, struct io_process *process);

void io_descriptor_close(struct io_descriptor *descriptor, uint64_t time_ns);
void io_descriptors_close_range(struct io_process *process, uint32_t first, uint32_t last,
				uint64_t time_ns);
