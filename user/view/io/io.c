/* The io view: the answer in a sentence or two, then the usage tables. */
#include "base/units.h"
#include "view/io/tables.h"

static void note_disks(const struct io_scene *scene, struct table *table)
{
	const struct io_usage *total = &scene->io->total;
	uint64_t kernel_read = scene->kernel_read_bytes;

	io_note_unavailable(scene, table, SOURCE_BLOCK, "Disk I/O");
	if (!scene->has_block)
		return;
	if (!io_usage_block_bytes(total) && kernel_read >= MIB)
		table_add_note(table,
			       "Disk I/O: none was seen, but the kernel read %s for the targets; "
			       "see Health.",
			       units_bytes(kernel_read).text);
	else if (!io_usage_block_bytes(total))
		table_add_note(table, "Disk I/O: none.");
	else
		table_add_note(table, "Disk I/O: %s read, %s written.",
			       units_bytes(total->block_bytes[BLOCK_READ]).text,
			       units_bytes(total->block_bytes[BLOCK_WRITE]).text);
}

static void note_calls(const struct io_scene *scene, struct table *table)
{
	static const char *const subjects[DESCRIPTOR_KINDS] = { "files", "sockets",
								"pipes and others" };
	const struct io_usage *total = &scene->io->total;

	io_note_unavailable(scene, table, SOURCE_FILES, "System call I/O");
	for (int kind = 0; kind < DESCRIPTOR_KINDS; kind++)
		if (total->read_bytes[kind] || total->write_bytes[kind])
			table_add_note(table, "Calls on %s: %s read, %s written, %s spent.",
				       subjects[kind], units_bytes(total->read_bytes[kind]).text,
				       units_bytes(total->write_bytes[kind]).text,
				       units_duration(total->kind_ns[kind]).text);
}

static void render_io(const struct view_context *context, struct report *report)
{
	struct io_scene scene = io_scene_of(context, report);
	struct table *first = io_add_disks(&scene);

	note_disks(&scene, first);
	note_calls(&scene, first);
	io_add_devices(&scene);
	io_add_reasons(&scene);
	io_add_causes(&scene);
	io_add_amplification(&scene);
	io_add_files(&scene);
	io_add_processes(&scene);
	io_add_threads(&scene);
	io_add_descriptors(&scene);
	io_add_interfaces(&scene);
}

const struct view io_view = {
	.name = "io",
	.summary = "I/O by disk, reason, file, process, thread and descriptor",
	.render = render_io,
};
