/* Sharing by ELF section and by symbol. */
#include <fnmatch.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "model/parts.h"
#include "model/snapshot/running_totals.h"
#include "view/snapshot/selection.h"

/* Rows for each process multiply. Past the first limit only large ranges get them, then none. */
#define MOST_SMALL_SECTIONS 200000
#define MOST_SMALL_SYMBOLS 50000
#define MOST_ROWS 500000
#define UNSHARED_NAMED 5

static const struct column section_columns[] = {
	{ "pid", NULL, COLUMN_ID },           { "processes", NULL, COLUMN_COUNT },
	MEASURE_COLUMNS(NOT_IN_TEXT),         { "name", "SECTION", COLUMN_TEXT },
	{ NULL, NULL, COLUMN_TEXT },          { NULL, "FILE", COLUMN_TEXT },
	{ "file", NULL, COLUMN_PATH },        { "address", NULL, COLUMN_ADDRESS },
	{ "size_bytes", NULL, COLUMN_BYTES },
};

static const struct column symbol_columns[] = {
	{ "pid", NULL, COLUMN_ID },           { "processes", NULL, COLUMN_COUNT },
	MEASURE_COLUMNS(NOT_IN_TEXT),         { "name", "SYMBOL", COLUMN_TEXT },
	{ "section", NULL, COLUMN_TEXT },     { NULL, "FILE", COLUMN_TEXT },
	{ "file", NULL, COLUMN_PATH },        { "address", NULL, COLUMN_ADDRESS },
	{ "size_bytes", NULL, COLUMN_BYTES },
};

static const struct table_schema schemas[RANGE_KINDS] = {
	[RANGE_SECTION] = { "sections", "Sharing by section", TABLE_COLUMNS(section_columns), 0 },
	[RANGE_SYMBOL] = { "symbols", "Sharing by symbol", TABLE_COLUMNS(symbol_columns), 0 },
};

struct row {
	const struct file_use *use;
	const struct elf_range *range; /* NULL for what lies in no section */
	struct measures measures;
};

/* The ranges of one file that the user asks for. */
struct wanted {
	ARRAY(const struct elf_range *) ranges;
};

struct lister {
	const struct selection *selection;
	const struct drill_down *drill;
	enum range_kind kind;
	struct table *table;
	struct wanted *wanted; /* by the file's index */
	ARRAY(struct row) rows;
};

static int locate(const void *address, const void *item)
{
	const struct elf_range *range = item;

	return *(const uint64_t *)address < range->start ? -1
							 : *(const uint64_t *)address >= range->end;
}

static const char *section_of(const struct snapshot_file *file, const struct elf_range *symbol)
{
	const __auto_type sections = &file->ranges[RANGE_SECTION];
	const struct elf_range *section =
		sections->count ? bsearch(&symbol->start, sections->items, sections->count,
					  sizeof(*section), locate)
				: NULL;

	return section ? section->name : NULL;
}

static bool is_in_wanted_section(const struct lister *lister, const struct snapshot_file *file,
				 const struct elf_range *range)
{
	if (!lister->drill->section)
		return true;

	const char *name = lister->kind == RANGE_SECTION ? range->name : section_of(file, range);

	return name && fnmatch(lister->drill->section, name, 0) == 0;
}

/* Returns how many rows the ranges would make for each process. */
static uint64_t choose_ranges(struct lister *lister, uint64_t least_bytes)
{
	uint64_t rows = 0;

	ARRAY_FOR_EACH(use, &lister->selection->sums) {
		struct wanted *wanted = &lister->wanted[use->file->index];

		wanted->ranges.count = 0;
		ARRAY_FOR_EACH(range, &use->file->ranges[lister->kind])
			if (range->end - range->start >= least_bytes &&
			    is_in_wanted_section(lister, use->file, range))
				ARRAY_PUSH(&wanted->ranges, range);
		rows += wanted->ranges.count * use->processes;
	}
	return rows;
}

static void measure_use(struct lister *lister, const struct file_use *use)
{
	const struct wanted *wanted = &lister->wanted[use->file->index];
	struct row rest = { .use = use, .measures = use->measures };
	struct running_totals totals = { 0 };

	if (!wanted->ranges.count)
		return;
	for (const struct chosen_mapping *chosen = use->first; chosen < use->end; chosen++)
		running_totals_add(&totals, chosen->mapping);
	running_totals_finish(&totals);
	ARRAY_FOR_EACH(range, &wanted->ranges) {
		struct row row = {
			use, *range, running_totals_measure(&totals, (*range)->start, (*range)->end)
		};

		measures_add(&rest.measures, &row.measures, -1);
		if (row.measures.of[MEASURE_VM] > 0)
			ARRAY_PUSH(&lister->rows, row);
	}
	if (lister->kind == RANGE_SECTION && !lister->drill->section &&
	    wanted->ranges.count == use->file->ranges[RANGE_SECTION].count &&
	    rest.measures.of[MEASURE_VM] > 0)
		ARRAY_PUSH(&lister->rows, rest);
	running_totals_clear(&totals);
}

static int compare_places(const struct row *a, const struct row *b)
{
	return COMPARE(a->use->first, b->use->first)
		       ?: COMPARE((uintptr_t)a->range, (uintptr_t)b->range);
}

static int by_size(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return selection_compare(&a->measures, &b->measures) ?: compare_places(a, b);
}

static uint64_t own_bytes(const struct row *row)
{
	return row->range ? measure_whole(row->measures.of[MEASURE_OWN]) : 0;
}

static int by_own_bytes(const void *left, const void *right)
{
	return COMPARE(own_bytes(right), own_bytes(left)) ?: compare_places(left, right);
}

static const char *last_component(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static void note_unshared(struct lister *lister)
{
	AUTO_FREE char *list = NULL;

	ARRAY_SORT(&lister->rows, by_own_bytes);
	for (size_t i = 0; i < MIN(lister->rows.count, UNSHARED_NAMED); i++) {
		const struct row *row = &lister->rows.items[i];

		if (!own_bytes(row))
			break;

		AUTO_FREE char *before = list;

		list = xasprintf("%s%s%s of %s (%s)", i ? before : "", i ? ", " : "",
				 row->range->name, last_component(row->use->file->name),
				 units_bytes(own_bytes(row)).text);
	}
	if (list)
		table_add_note(lister->table,
			       "Not shared, as processes wrote their own copies: %s.", list);
}

/* Also empties the lister of them. */
static void add_rows(struct lister *lister)
{
	ARRAY_SORT(&lister->rows, by_size);
	ARRAY_FOR_EACH(row, &lister->rows) {
		const struct snapshot_file *file = row->use->file;
		const struct elf_range *range = row->range;
		bool is_symbol = range && lister->kind == RANGE_SYMBOL;

		TABLE_ROW(lister->table, pid_or_sum(row->use->process),
			  cell_uint(row->use->processes),
			  MEASURE_CELLS(lister->selection, &row->measures, PART_OF_VMAS),
			  cell_text(range ? range->name : "[no section]"),
			  cell_text(is_symbol ? section_of(file, range) : NULL),
			  cell_text(last_component(file->name)), cell_text(file->name),
			  range ? cell_uint(range->start) : cell_null(),
			  range ? cell_uint(range->end - range->start) : cell_null());
	}
	ARRAY_FREE(&lister->rows);
}

/* @rows is what the ranges chosen so far would make. Returns false if none is to have any. */
static bool keep_to_limits(struct lister *lister, uint64_t rows, uint64_t page_size)
{
	uint64_t limit = lister->kind == RANGE_SECTION ? MOST_SMALL_SECTIONS : MOST_SMALL_SYMBOLS;

	if (lister->drill->detail == DETAIL_ALL || rows <= limit)
		return true;

	bool fits = choose_ranges(lister, page_size) <= MOST_ROWS;

	table_add_note(lister->table,
		       "%s rows for each process, since there would be %s. Narrow them with "
		       "--process, --file or --section, or get them all with --detail all.",
		       fits ? "Only those of a page or more have" : "These are sums, without",
		       units_count(rows).text);
	return fits;
}

static void list_ranges(struct lister *lister)
{
	const struct selection *selection = lister->selection;
	uint64_t page_size = model_trace(selection->context->model)->start.page_size;
	bool only_large = lister->kind == RANGE_SYMBOL && lister->drill->detail == DETAIL_LARGE;
	uint64_t rows = choose_ranges(lister, only_large ? page_size : 0);

	ARRAY_FOR_EACH(use, &selection->sums)
		measure_use(lister, use);
	if (lister->kind == RANGE_SECTION)
		note_unshared(lister);
	else if (only_large && lister->rows.count)
		table_add_note(lister->table, "Those of a page or more; for the rest, drill down "
					      "with --process, --file or --section.");
	add_rows(lister);
	if (lister->drill->brief || !keep_to_limits(lister, rows, page_size))
		return;
	ARRAY_FOR_EACH(use, &selection->parts)
		measure_use(lister, use);
	add_rows(lister);
}

void sharing_add_ranges(const struct selection *selection, enum range_kind kind)
{
	size_t files = selection->snapshot->files.count;
	AUTO_FREE struct wanted *wanted = xcalloc(files, sizeof(*wanted));
	struct lister lister = { .selection = selection,
				 .drill = &selection->context->drill_down,
				 .kind = kind,
				 .table = report_add_table(selection->report, &schemas[kind]),
				 .wanted = wanted };

	if (lister.drill->detail != DETAIL_FILES)
		list_ranges(&lister);
	for (size_t i = 0; i < files; i++)
		ARRAY_FREE(&wanted[i].ranges);
}
