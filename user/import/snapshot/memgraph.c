#include "import/snapshot/memgraph.h"

#include <string.h>

#include "base/cleanup.h"
#include "import/snapshot/memgraph_records.h"
#include "text/json_document.h"

#define VMO_ID "kernel/vmo"
#define UNKNOWN_ID VMO_ID "/unknown"

/* A record's place in the tree. */
struct place {
	const struct memgraph_record *record;
	struct place *parent, *first_child, *next_sibling;
	struct place *next;      /* in an order that has parents first, from the root */
	struct place *previous;  /* in the same order */
	uint32_t number;         /* 0 until it is reached from the root */
	uint64_t children_bytes; /* which for VMO_ID are only the jobs */
};

struct layout {
	struct place *places; /* by id */
	size_t count;
	struct place *root, *last;
};

bool memgraph_recognise(struct input *input)
{
	bool after_text;
	AUTO_FREE char *start = json_document_start(input, MEMGRAPH_OPENING, &after_text);

	return *start && (!after_text || strstr(start, "\"parent\""));
}

static int compare_ids(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return strcmp(a->record->id, b->record->id);
}

static struct place *find(const struct layout *layout, const char *id)
{
	const struct place key = { .record = &(struct memgraph_record){ .id = (char *)id } };

	return bsearch(&key, layout->places, layout->count, sizeof(key), compare_ids);
}

static int link_to_parent(struct layout *layout, struct place *place, struct error *error)
{
	const struct memgraph_record *record = place->record;

	if (place > layout->places && compare_ids(place - 1, place) == 0)
		return error_set(error, "two records have the id '%s'", record->id);
	if (!*record->parent && layout->root)
		return error_set(error, "there are two roots, '%s' and '%s'; give one a parent",
				 layout->root->record->id, record->id);
	if (!*record->parent) {
		layout->root = place;
		return 0;
	}
	place->parent = find(layout, record->parent);
	if (!place->parent)
		return error_set(error, "record '%s' has a missing parent, '%s'", record->id,
				 record->parent);
	place->next_sibling = place->parent->first_child;
	place->parent->first_child = place;
	return 0;
}

static void number_from_root(struct layout *layout)
{
	layout->last = layout->root;
	if (layout->root)
		layout->root->number = 1;
	for (struct place *place = layout->root; place; place = place->next) {
		for (struct place *child = place->first_child; child; child = child->next_sibling) {
			child->number = layout->last->number + 1;
			child->previous = layout->last;
			layout->last = layout->last->next = child;
		}
	}
}

/* Every record has a parent or is the root, so what the root does not reach hangs from a cycle. */
static int refuse_cycles(const struct layout *layout, struct error *error)
{
	for (const struct place *place = layout->places; place < layout->places + layout->count;
	     place++) {
		if (place->number)
			continue;
		for (size_t step = 0; step < layout->count; step++)
			place = place->parent;
		return error_set(error,
				 "the parents form a cycle, through '%s' and its parent '%s'",
				 place->record->id, place->record->parent);
	}
	return 0;
}

static int lay_out(struct layout *layout, const struct memgraph *graph, struct error *error)
{
	if (!layout->count)
		return error_set(error, "it has no memgraph record of type kernel, j or p");
	for (size_t i = 0; i < layout->count; i++)
		layout->places[i].record = &graph->records.items[i];
	qsort(layout->places, layout->count, sizeof(*layout->places), compare_ids);
	for (size_t i = 0; i < layout->count; i++)
		if (link_to_parent(layout, &layout->places[i], error))
			return -1;
	number_from_root(layout);
	return refuse_cycles(layout, error);
}

static void add_bytes(uint64_t *sum, uint64_t bytes)
{
	*sum = MIN(*sum + bytes, SNAPSHOT_MAX_BYTES);
}

/* What the jobs under @vmo do not explain of it. */
static uint64_t unknown_bytes(const struct layout *layout, const struct place *vmo)
{
	for (struct place *place = layout->last; place && place->parent; place = place->previous) {
		const struct memgraph_record *record = place->record;

		ARRAY_FOR_EACH(object, &record->objects)
			add_bytes(&place->children_bytes, memgraph_charge(object));
		if (place->parent != vmo || record->kind != NODE_SYSTEM)
			add_bytes(&place->parent->children_bytes,
				  MAX(place->children_bytes, record->bytes));
	}
	return vmo->record->bytes - MIN(vmo->children_bytes, vmo->record->bytes);
}

static void send_node(const struct event_sink *sink, struct snapshot_node_event node)
{
	event_send(sink, &(struct event){ .type = EVENT_SNAPSHOT_NODE, .snapshot_node = node });
}

static void send_nodes(const struct layout *layout, const struct event_sink *sink)
{
	const struct place *vmo = find(layout, VMO_ID);
	uint32_t number = layout->count;

	for (const struct place *place = layout->root; place; place = place->next)
		send_node(sink, (struct snapshot_node_event){
					place->number, place->parent ? place->parent->number : 0,
					place->record->kind, place->record->bytes,
					place->record->id, place->record->name });
	for (const struct place *place = layout->root; place; place = place->next)
		ARRAY_FOR_EACH(object, &place->record->objects)
			send_node(sink, (struct snapshot_node_event){
						++number, place->number,
						object->mapped ? NODE_MAPPING : NODE_HELD,
						memgraph_charge(object), "", object->name });
	if (vmo && !find(layout, UNKNOWN_ID))
		send_node(sink, (struct snapshot_node_event){ ++number, vmo->number, NODE_UNKNOWN,
							      unknown_bytes(layout, vmo),
							      UNKNOWN_ID, "unknown" });
}

static void send_tree(const struct layout *layout, const struct event_sink *sink)
{
	const struct event start = { .type = EVENT_START,
				     .start = { "", "", "", 4 * KIB, .residency_unknown = true } };

	if (!event_send(sink, &start))
		return;
	event_send(sink,
		   &(struct event){ .type = EVENT_SNAPSHOT, .snapshot.scope = SNAPSHOT_IMPORTED });
	send_nodes(layout, sink);
	event_send(sink, &(struct event){ .type = EVENT_SNAPSHOT_END });
	event_send(sink, &(struct event){ .type = EVENT_READY });
	event_send(sink, &(struct event){ .type = EVENT_END, .end.reason = END_DURATION });
}

static int read_graph(const struct memgraph *graph, const char *name, const struct event_sink *sink,
		      struct error *error)
{
	AUTO_FREE struct place *places = xcalloc(graph->records.count, sizeof(*places));
	struct layout layout = { .places = places, .count = graph->records.count };

	if (lay_out(&layout, graph, error))
		return error_set(error, "%s: %s", name, error->message);
	send_tree(&layout, sink);
	return 0;
}

int memgraph_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
		  struct error *error)
{
	struct memgraph graph = { 0 };
	int status = memgraph_parse(&graph, input, error)
			     ?: read_graph(&graph, input->name, sink, error);

	(void)remarks;
	memgraph_clear(&graph);
	return status;
}
