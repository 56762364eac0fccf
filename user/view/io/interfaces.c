/* Traffic by network interface, as a view of its own and as a table of the io view. */
#include "view/io/tables.h"

#define TITLE "Network interfaces (interface-wide: everyone's traffic, not only the targets')"

static const struct column columns[] = {
	{ "name", "INTERFACE", COLUMN_TEXT },
	{ "received_packets", "PACKETS IN", COLUMN_COUNT },
	{ "received_bytes", "RECEIVED", COLUMN_BYTES },
	{ "sent_packets", "PACKETS OUT", COLUMN_COUNT },
	{ "sent_bytes", "SENT", COLUMN_BYTES },
	{ "scope", NULL, COLUMN_TEXT },
};

static const struct table_schema table_in_io = { "io_interfaces", TITLE, TABLE_COLUMNS(columns),
						 5 };
static const struct table_schema table_alone = { "interfaces", TITLE, TABLE_COLUMNS(columns), 0 };

static int most_traffic_first(const void *left, const void *right)
{
	const struct interface_event *a = *(const void *const *)left;
	const struct interface_event *b = *(const void *const *)right;
	int order = COMPARE(b->received_bytes + b->sent_bytes, a->received_bytes + a->sent_bytes);

	return order ? order : strcmp(a->name, b->name);
}

static void add_interface(struct table *table, const char *name,
			  const struct interface_event *traffic)
{
	if (traffic->received_packets || traffic->sent_packets)
		TABLE_ROW(table, cell_text(name), cell_uint(traffic->received_packets),
			  cell_uint(traffic->received_bytes), cell_uint(traffic->sent_packets),
			  cell_uint(traffic->sent_bytes), cell_text("interface-wide"));
}

static struct table *add_interfaces(const struct io_scene *scene, const struct table_schema *schema)
{
	const struct io_interfaces *interfaces = &scene->io->interfaces;
	struct table *table = io_table_add(scene, schema);
	io_rows rows = { 0 };
	size_t position = 0;

	for (const void *traffic; (traffic = id_map_next(&interfaces->by_name, &position));)
		ARRAY_PUSH(&rows, traffic);
	ARRAY_SORT(&rows, most_traffic_first);
	ARRAY_FOR_EACH(item, &rows) {
		const struct interface_event *traffic = *item;

		add_interface(table, traffic->name, traffic);
	}
	ARRAY_FREE(&rows);
	add_interface(table, "others", &interfaces->others);
	io_table_show(table);
	return table;
}

void io_add_interfaces(const struct io_scene *scene)
{
	if (!trace_unavailable(scene->trace, SOURCE_INTERFACES))
		add_interfaces(scene, &table_in_io);
}

static void render_interfaces(const struct view_context *context, struct report *report)
{
	struct io_scene scene = io_scene_of(context, report);
	struct table *table = add_interfaces(&scene, &table_alone);

	io_note_unavailable(&scene, table, SOURCE_INTERFACES, "Interface counters");
	if (!table->notes.count && !table_row_count(table))
		table_add_note(table, "No traffic on any interface.");
}

const struct view interfaces_view = {
	.name = "interfaces",
	.summary = "packets and bytes on each network interface",
	.sources = SOURCE_INTERFACES,
	.occasional_tables = (const char *const[]){ "io_interfaces", NULL },
	.render = render_interfaces,
};
