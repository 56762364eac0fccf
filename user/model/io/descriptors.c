#include "model/io/descriptors.h"

#include "base/cleanup.h"

#define KEPT_LIFETIMES 1024

static void deinit_descriptor(void *row)
{
	struct io_descriptor *descriptor = row;

	ledger_release(&descriptor->file->row);
	ledger_release(&descriptor->process->row);
	free(descriptor->generic_name);
}

void io_descriptors_init(struct io_descriptors *descriptors, struct io_files *files)
{
	ledger_init(&descriptors->lifetimes, KEPT_LIFETIMES, deinit_descriptor);
	descriptors->files = files;
}

void io_descriptors_deinit(struct io_descriptors *descriptors)
{
	ledger_deinit(&descriptors->lifetimes);
}

static void set_file(struct io_descriptor *descriptor, struct io_file *file)
{
	ledger_hold(&file->row);
	if (descriptor->file)
		ledger_release(&descriptor->file->row);
	descriptor->file = file;
}

static void set_generic_file(struct io_files *files, struct io_descriptor *descriptor,
			     enum descriptor_kind kind)
{
	const char *comm = descriptor->process->comm;
	AUTO_FREE char *name = xasprintf("%s (%s)", descriptor->generic_name, comm ? comm : "?");

	set_file(descriptor, io_files_opened(files, kind, name));
}

static struct io_descriptor *begin_lifetime(struct io_descriptors *descriptors,
					    struct io_process *process, int32_t fd)
{
	struct io_descriptor *descriptor =
		ledger_add(&descriptors->lifetimes, LEDGER_NO_KEY, sizeof(*descriptor));

	descriptor->process = process;
	descriptor->fd = fd;
	ledger_hold(&process->row);
	ledger_hold(&descriptor->row);
	id_map_put(&process->descriptors, (uint64_t)fd, descriptor);
	return descriptor;
}

/* A socket's earlier name is not renamed, as all unconnected sockets share it. */
static void name_lifetime(struct io_files *files, struct io_descriptor *descriptor,
			  const struct descriptor_event *told)
{
	bool had_path = descriptor->file && descriptor->file->kind == DESCRIPTOR_DISK &&
			!descriptor->generic_name;

	free(descriptor->generic_name);
	descriptor->generic_name = told->generic ? xstrdup(told->name) : NULL;
	if (told->generic)
		set_generic_file(files, descriptor, told->kind);
	else if (told->opened)
		set_file(descriptor, io_files_opened(files, told->kind, told->name));
	else if (had_path && told->kind == DESCRIPTOR_DISK)
		set_file(descriptor, io_files_rename(descriptor->file, told->name));
	else
		set_file(descriptor, io_files_named(files, told->kind, told->name));
}

void io_descriptors_announce(struct io_descriptors *descriptors, struct io_process *process,
			     const struct event *event)
{
	const struct descriptor_event *told = &event->descriptor;
	struct io_descriptor *descriptor = io_descriptor_find(process, told->fd);

	if (told->fd < 0)
		return;
	if (descriptor &&
	    (told->opened || !descriptor->announced || descriptor->identity != told->identity)) {
		io_descriptor_close(descriptor, event->time_ns);
		descriptor = NULL;
	}
	if (!descriptor) {
		descriptor = begin_lifetime(descriptors, process, told->fd);
		descriptor->announced = true;
		descriptor->identity = told->identity;
		descriptor->seen_opening = told->opened;
		descriptor->opened_ns = event->time_ns;
	}
	name_lifetime(descriptors->files, descriptor, told);
}

struct io_descriptor *io_descriptors_add_unknown(struct io_descriptors *descriptors,
						 struct io_process *process, int32_t fd)
{
	struct io_descriptor *descriptor = begin_lifetime(descriptors, process, fd);

	descriptor->generic_name = xstrdup("unknown");
	set_generic_file(descriptors->files, descriptor, DESCRIPTOR_OTHER);
	return descriptor;
}

static int by_number(const void *left, const void *right)
{
	return COMPARE((*(struct io_descriptor *const *)left)->fd,
		       (*(struct io_descriptor *const *)right)->fd);
}

typedef ARRAY(struct io_descriptor *) descriptor_list;

/* Costs no more than the range is wide, and no more than the process has descriptors. */
static descriptor_list list_open(const struct io_process *process, uint32_t first, uint32_t last)
{
	descriptor_list list = { 0 };
	struct io_descriptor *descriptor;
	size_t position = 0;

	if (last - first < process->descriptors.capacity) {
		for (uint64_t fd = first; fd <= last; fd++)
			if ((descriptor = id_map_get(&process->descriptors, fd)))
				ARRAY_PUSH(&list, descriptor);
		return list;
	}
	while ((descriptor = id_map_next(&process->descriptors, &position)))
		if ((uint32_t)descriptor->fd >= first && (uint32_t)descriptor->fd <= last)
			ARRAY_PUSH(&list, descriptor);
	ARRAY_SORT(&list, by_number);
	return list;
}

void io_descriptors_follow_exec(struct io_descriptors *descriptors, struct io_process *process)
{
	descriptor_list open = list_open(process, 0, UINT32_MAX);

	ARRAY_FOR_EACH(descriptor, &open)
		if ((*descriptor)->generic_name)
			set_generic_file(descriptors->files, *descriptor,
					 (*descriptor)->file->kind);
	ARRAY_FREE(&open);
}

void io_descriptor_close(struct io_descriptor *descriptor, uint64_t time_ns)
{
	struct id_map *open = &descriptor->process->descriptors;

	descriptor->closed = true;
	descriptor->closed_ns = time_ns;
	id_map_remove(open, (uint64_t)descriptor->fd);
	ledger_release(&descriptor->row);
}

void io_descriptors_close_range(struct io_process *process, uint32_t first, uint32_t last,
				uint64_t time_ns)
{
	descriptor_list open = list_open(process, first, last);

	ARRAY_FOR_EACH(descriptor, &open)
		io_descriptor_close(*descriptor, time_ns);
	ARRAY_FREE(&open);
	if (!process->descriptors.count)
		id_map_clear(&process->descriptors, NULL);
}
