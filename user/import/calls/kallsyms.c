#include "import/calls/kallsyms.h"

#include "base/search.h"
#include "import/calls/call_sender.h"
#include "text/lines.h"

#define PREVIEW_BYTES MIB
#define ADDRESS_DIGITS 16
#define LEAST_BARE_DIGITS 8 /* without "0x", fewer could spell a name, as "add" does */

static const char *scan_address(const char *text, uint64_t *address)
{
	const char *digits = scan_literal(text, "0x") ?: skip_blanks(text);
	size_t length = strspn(digits, "0123456789abcdefABCDEF");

	*address = strtoull(digits, NULL, 16);
	return length && length <= ADDRESS_DIGITS ? digits + length : NULL;
}

/* "ffffffff81000000 T name [module]". Returns the type, or 0 for any other line. */
static char parse_line(char *line, uint64_t *address, struct function_name *name)
{
	const char *end = scan_address(soften_spaces(line), address);
	const char *type = end && is_blank(*end) ? skip_blanks(end) : "";

	if (!*type || !is_blank(type[1]) || !scan_function_name(skip_blanks(type + 1), name))
		return '\0';
	return *type;
}

/* The wrong file may be vast, or a device that never ends. */
static bool starts_with_symbols(struct input *input)
{
	struct lines lines;
	struct function_name name;
	uint64_t address;

	lines_init_preview(&lines, input, PREVIEW_BYTES);
	while (lines_next(&lines))
		if (parse_line(lines.text, &address, &name))
			return true;
	return false;
}

static void read_symbols(struct kallsyms *table, struct input *input)
{
	struct lines lines;

	lines_init(&lines, input);
	while (lines_next(&lines)) {
		struct kernel_symbol symbol = { .line = lines.number };
		struct function_name name;
		char type = parse_line(lines.text, &symbol.address, &name);

		/* Absolute and undefined symbols are no places. */
		if (!type || strchr("aAU", type))
			continue;
		symbol.name = span_copy(name.name);
		symbol.module = span_copy(name.module);
		ARRAY_PUSH(&table->symbols, symbol);
	}
}

/* The one to use for an address comes last. */
static int lowest_first(const void *left, const void *right)
{
	const struct kernel_symbol *a = left;
	const struct kernel_symbol *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(b->line, a->line);
}

int kallsyms_load(struct kallsyms *table, const char *path, struct error *error)
{
	struct input input;

	if (!path)
		return 0;
	if (input_open(&input, path, false, error))
		return -1;
	if (starts_with_symbols(&input))
		read_symbols(table, &input);
	input_close(&input);
	ARRAY_SORT(&table->symbols, lowest_first);
	if (input.read_error)
		return error_set(error, "cannot read %s: %s", path, strerror(input.read_error));
	if (!table->symbols.count)
		return error_set(error, "%s has no symbols; give a copy of /proc/kallsyms", path);
	if (!table->symbols.items[table->symbols.count - 1].address)
		return error_set(error, "every address in %s is 0; copy /proc/kallsyms as root",
				 path);
	return 0;
}

void kallsyms_clear(struct kallsyms *table)
{
	ARRAY_FOR_EACH(symbol, &table->symbols) {
		free(symbol->name);
		free(symbol->module);
	}
	ARRAY_FREE(&table->symbols);
}

static const struct kernel_symbol *symbol_at(const struct kallsyms *table, uint64_t address)
{
	size_t count = ARRAY_COUNT_UP_TO(&table->symbols, address, address);

	return count ? &table->symbols.items[count - 1] : NULL;
}

static bool parse_bare_address(const char *name, uint64_t *address)
{
	const char *end = scan_address(name, address);

	return end && !*end && (scan_literal(name, "0x") || end - name >= LEAST_BARE_DIGITS);
}

const struct event *kallsyms_resolve(struct kallsyms *table, const struct event *event,
				     struct event *copy)
{
	uint64_t address;

	if (event->type != EVENT_FUNCTION || !event->function.kernel ||
	    !parse_bare_address(event->function.name, &address))
		return event;

	const struct kernel_symbol *symbol = symbol_at(table, address);

	table->wanted = !table->symbols.count;
	if (!symbol)
		return event;
	*copy = *event;
	copy->function.name = symbol->name;
	copy->function.module = symbol->module;
	return copy;
}
