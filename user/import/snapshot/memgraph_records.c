#include "import/snapshot/memgraph_records.h"

#include <string.h>

#include "text/json_document.h"

#define LONGEST_TEXT 1000
/* Each thread has one, named after it. */
#define THREAD_STATE_NAME "restricted_state_vmo"

/* Reads the fields of objects, and keeps the first complaint. */
struct fields {
	struct error *error;
	bool failed;
};

static void complain(struct fields *fields, const char *key, const char *wanted)
{
	if (!fields->failed)
		error_set(fields->error, "\"%s\" must be %s", key, wanted);
	fields->failed = true;
}

/* In these, a field that is missing or null has the value 0, "" or []. */
static uint64_t number_in(struct fields *fields, const json_object *object, const char *key)
{
	json_object *value = json_object_object_get(object, key);
	double real = json_object_get_double(value);
	bool whole = json_object_is_type(value, json_type_int);

	if (!value)
		return 0;
	if ((whole || json_object_is_type(value, json_type_double)) && real >= 0 &&
	    real < (double)SNAPSHOT_MAX_BYTES)
		return whole ? json_object_get_uint64(value) : (uint64_t)real;
	complain(fields, key, "a number, at least 0 and below 2^62");
	return 0;
}

static const char *text_in(struct fields *fields, const json_object *object, const char *key)
{
	json_object *value = json_object_object_get(object, key);

	if (json_object_is_type(value, json_type_string) &&
	    json_object_get_string_len(value) <= LONGEST_TEXT)
		return json_object_get_string(value);
	if (value)
		complain(fields, key, "a string of at most 1,000 bytes");
	return "";
}

/* Returns how many items the list has. */
static size_t list_in(struct fields *fields, const json_object *object, const char *key,
		      json_object **list)
{
	*list = json_object_object_get(object, key);
	if (json_object_is_type(*list, json_type_array))
		return json_object_array_length(*list);
	if (*list)
		complain(fields, key, "an array");
	return 0;
}

static void require(struct fields *fields, const json_object *object, const char *key)
{
	if (!json_object_object_get(object, key))
		complain(fields, key, "given");
}

/* Makes @mapped the set of the koids that the process maps. */
static void find_mapped(struct fields *fields, const json_object *process, struct id_map *mapped)
{
	json_object *refs, *ways;
	size_t count = list_in(fields, process, "vmo_refs", &refs);

	for (size_t i = 0; i < count; i++) {
		const json_object *ref = json_object_array_get_idx(refs, i);
		uint64_t koid = number_in(fields, ref, "vmo_koid");

		require(fields, ref, "vmo_koid");
		for (size_t way = list_in(fields, ref, "via", &ways); way--;) {
			const char *name =
				json_object_get_string(json_object_array_get_idx(ways, way));

			if (name && strcmp(name, "MAPPING") == 0)
				id_map_put(mapped, koid, mapped);
		}
	}
}

static const char *name_of_vmo(const char *name)
{
	if (strncmp(name, THREAD_STATE_NAME ":", strlen(THREAD_STATE_NAME ":")) == 0)
		return THREAD_STATE_NAME;
	return *name ? name : "<unnamed>";
}

static struct memgraph_object read_vmo(struct fields *fields, const json_object *vmo,
				       struct vmo_users *users, bool mapped)
{
	/* Older files have only the unscaled size. */
	const char *size = json_object_object_get(vmo, "committed_scaled_bytes")
				   ? "committed_scaled_bytes"
				   : "committed_bytes";

	++*(mapped ? &users->mappers : &users->holders);
	return (struct memgraph_object){ .name = xstrdup(name_of_vmo(text_in(fields, vmo, "name"))),
					 .bytes = number_in(fields, vmo, size),
					 .share_count = number_in(fields, vmo, "share_count"),
					 .mappings = number_in(fields, vmo, "num_mappings"),
					 .mapped = mapped,
					 .users = users };
}

static void add_vmos(struct memgraph *graph, struct memgraph_record *record, struct fields *fields,
		     const json_object *process)
{
	struct id_map mapped = { 0 }, seen = { 0 };
	json_object *vmos;
	size_t count = list_in(fields, process, "vmos", &vmos);

	find_mapped(fields, process, &mapped);
	for (size_t i = 0; i < count; i++) {
		const json_object *vmo = json_object_array_get_idx(vmos, i);
		uint64_t koid = number_in(fields, vmo, "koid");
		struct vmo_users *users = id_map_get(&graph->users, koid);

		require(fields, vmo, "koid");
		if (!users)
			id_map_put(&graph->users, koid, users = NEW(struct vmo_users));
		if (!id_map_put(&seen, koid, &seen))
			ARRAY_PUSH(&record->objects,
				   read_vmo(fields, vmo, users, id_map_get(&mapped, koid)));
	}
	id_map_clear(&mapped, NULL);
	id_map_clear(&seen, NULL);
}

static void add_sizes(struct memgraph_record *record, struct fields *fields,
		      const json_object *process)
{
	uint64_t own = number_in(fields, process, "private_bytes");
	uint64_t pss = number_in(fields, process, "pss_bytes");

	ARRAY_PUSH(&record->objects,
		   (struct memgraph_object){ xstrdup("private"), own, .mapped = true });
	ARRAY_PUSH(&record->objects,
		   (struct memgraph_object){ xstrdup("proportional shared"), pss - MIN(own, pss),
					     .mapped = true });
}

/* NODE_KINDS for a type that has no place in the tree, such as a thread. */
static enum node_kind kind_of(const char *type)
{
	if (strcmp(type, "kernel") == 0)
		return NODE_SYSTEM;
	if (strcmp(type, "j") == 0)
		return NODE_GROUP;
	return strcmp(type, "p") == 0 ? NODE_PROCESS : NODE_KINDS;
}

static int add_record(void *context, const char *const keys[] UNUSED, json_object *object,
		      struct error *error)
{
	struct memgraph *graph = context;
	struct fields fields = { .error = error };
	struct memgraph_record record = { .kind = kind_of(text_in(&fields, object, "type")) };
	json_object *refs;

	if (!json_object_is_type(object, json_type_object))
		return error_set(error, "expected a record, which starts with {");
	if (record.kind == NODE_KINDS)
		return -fields.failed;

	const char *name = text_in(&fields, object, "name");

	record.id = xstrdup(text_in(&fields, object, "id"));
	record.parent = xstrdup(text_in(&fields, object, "parent"));
	record.name = xstrdup(*name ? name : record.id);
	if (!*record.id)
		complain(&fields, "id", "given");
	if (record.kind == NODE_SYSTEM) {
		require(&fields, object, "size_bytes");
		record.bytes = number_in(&fields, object, "size_bytes");
	} else if (record.kind == NODE_PROCESS && list_in(&fields, object, "vmo_refs", &refs)) {
		add_vmos(graph, &record, &fields, object);
	} else if (record.kind == NODE_PROCESS) {
		add_sizes(&record, &fields, object);
	}
	ARRAY_PUSH(&graph->records, record);
	if (fields.failed && *record.id)
		error_set(error, "in record '%s', %s", record.id, error->message);
	return -fields.failed;
}

int memgraph_parse(struct memgraph *graph, struct input *input, struct error *error)
{
	return json_document_read(input,
				  &(struct json_reader){ MEMGRAPH_OPENING, 1, add_record, graph },
				  error)
		       ? -1
		       : 0;
}

void memgraph_clear(struct memgraph *graph)
{
	ARRAY_FOR_EACH(record, &graph->records) {
		ARRAY_FOR_EACH(object, &record->objects)
			free(object->name);
		ARRAY_FREE(&record->objects);
		free(record->id);
		free(record->parent);
		free(record->name);
	}
	ARRAY_FREE(&graph->records);
	id_map_clear(&graph->users, free);
}

uint64_t memgraph_charge(const struct memgraph_object *object)
{
	const struct vmo_users *users = object->users;

	if (!users)
		return object->bytes;
	if (object->mapped)
		return object->bytes / MAX(object->share_count, users->mappers);
	if (users->mappers)
		return 0;
	/* Whoever maps it is not in the file, and keeps a share. */
	return object->bytes / (users->holders + (object->mappings ? object->share_count : 0));
}
