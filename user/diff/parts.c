#include "diff/parts.h"

#include <math.h>

#include "base/row.h"

#define PATH_BYTES_MAX 1024
/* Of each table, whose rows come largest first. */
#define KEPT_STACKS 2000

struct figure figure_in(const struct table *table, size_t row, const char *key)
{
	const struct cell *cell = row < table_row_count(table)
					  ? &table_row(table, row)[table_column(table->schema, key)]
					  : NULL;

	if (cell && cell->kind == CELL_UNSIGNED)
		return (struct figure){ true, cell->unsigned_value };
	return figure_of_real(cell && cell->kind == CELL_REAL ? cell->real_value : NAN);
}

bool row_is_disk_file(const struct table *table, size_t row)
{
	return strcmp(row_text((struct row){ table, row }, "kind"), "disk") == 0;
}

bool row_is_one_process(const struct table *table, size_t row)
{
	return figure_in(table, row, "pid").known;
}

bool row_sums_processes(const struct table *table, size_t row)
{
	return !row_is_one_process(table, row);
}

struct part *parts_add(struct id_map *parts, uint64_t key, const char *name, uint64_t value)
{
	struct part *part = id_map_get(parts, key);

	if (!part) {
		part = NEW(struct part);
		part->key = key;
		id_map_put(parts, key, part);
	}
	part->value = saturating_add(part->value, value);
	if (!part->name || value > part->largest) {
		free(part->name);
		part->name = xstrdup(name);
		part->largest = value;
	}
	return part;
}

/*
 * By the functions alone: a new build moves the offsets of nameless frames, and often has a new
 * file name too.
 */
static uint64_t hash_stack(const struct cell *frames)
{
	uint64_t hash = 0;

	for (uint32_t i = 0; i < frames->list_length; i++) {
		const char *frame = frames->list[i];
		const char *module = strrchr(frame, '(');

		hash = hash_combine(hash, module && module > frame
						  ? hash_function_name(frame, module - 1 - frame)
						  : 0);
	}
	return hash;
}

/* The frames as people are shown them: the list that has no key. */
static struct cell shown_frames_of(struct row row)
{
	const struct table_schema *schema = row.table->schema;
	size_t column = 0;

	while (schema->columns[column].key || schema->columns[column].type != COLUMN_LIST)
		column++;
	return table_row(row.table, row.index)[column];
}

static size_t keep_stack(struct run *run, struct row row)
{
	static const struct column columns[KEPT_LISTS];
	static const struct table_schema schema = { "kept_stacks", NULL, TABLE_COLUMNS(columns),
						    0 };
	struct table *kept = run->stacks.tables.count ? run->stacks.tables.items[0]
						      : report_add_table(&run->stacks, &schema);

	TABLE_ROW(kept, row_cell(row, "frames"), row_cell(row, "files"), row_cell(row, "lines"),
		  row_cell(row, "languages"), shown_frames_of(row));
	return table_row_count(kept);
}

static void add_stack(struct run *run, struct id_map *parts, struct row row, const char *deed,
		      uint64_t value)
{
	struct cell frames = row_cell(row, "frames");
	struct part *part = parts_add(
		parts, frames.list_length ? hash_stack(&frames) : hash_text(deed), deed, value);

	if (value == part->largest && row.index < KEPT_STACKS)
		part->stack = keep_stack(run, row);
}

void parts_add_table(struct run *run, enum metric metric, const struct part_source *source,
		     const struct report *report)
{
	struct id_map *parts = &run->parts[metric][source->kind];
	const struct table *table = report_table(report, source->table);

	for (size_t row = 0; table && row < table_row_count(table); row++) {
		const char *name = source->name_key
					   ? row_text((struct row){ table, row }, source->name_key)
					   : "malloc";
		uint64_t value =
			source->value_key ? figure_in(table, row, source->value_key).value : 1;

		if (!value || (source->wanted && !source->wanted(table, row)))
			continue;
		if (!*name && source->kind == PART_MAPPING)
			name = "[anon]";
		if (source->kind == PART_STACK)
			add_stack(run, parts, (struct row){ table, row }, name, value);
		else
			parts_add(parts, hash_text(name), name, value);
	}
}

struct open_node {
	char *path;
	uint64_t key;
	uint64_t own_bytes;
	bool free;
};

typedef ARRAY(struct open_node) open_nodes;

static uint64_t close_nodes(struct id_map *parts, open_nodes *open, size_t depth)
{
	uint64_t sum = 0;

	while (open->count > depth) {
		struct open_node node = open->items[--open->count];

		if (node.own_bytes && !node.free) {
			parts_add(parts, node.key, node.path, node.own_bytes);
			sum = saturating_add(sum, node.own_bytes);
		}
		free(node.path);
	}
	return sum;
}

static struct open_node open_node(struct open_node *parent, const char *name, uint64_t bytes,
				  bool is_memory)
{
	const char *above = parent && parent->key ? parent->path : "";

	if (parent)
		parent->own_bytes -= MIN(bytes, parent->own_bytes);
	return (struct open_node){
		.path = xasprintf("%.*s%s%s", PATH_BYTES_MAX, above, *above ? "/" : "", name),
		.key = parent ? hash_combine(parent->key, hash_text(name)) : 0,
		.own_bytes = bytes,
		.free = is_memory && strcmp(name, "free") == 0,
	};
}

struct figure parts_add_tree(struct id_map *parts, const struct table *tree)
{
	open_nodes open = { 0 };
	struct figure used = { .known = tree && table_row_count(tree) };

	for (size_t row = 0; used.known && row < table_row_count(tree); row++) {
		uint64_t depth = figure_in(tree, row, "depth").value;

		used.value = saturating_add(used.value, close_nodes(parts, &open, depth));

		struct open_node node = open_node(
			open.count ? &open.items[open.count - 1] : NULL,
			row_text((struct row){ tree, row }, "name"),
			figure_in(tree, row, "bytes").value,
			strcmp(row_text((struct row){ tree, row }, "kind"), "process") != 0);

		ARRAY_PUSH(&open, node);
	}
	used.value = saturating_add(used.value, close_nodes(parts, &open, 0));
	ARRAY_FREE(&open);
	return used;
}
