#include "cli/options/call_values.h"

#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "cli/options/list_values.h"

/* The length of the first item. A comma in brackets, as in map<int, int>::find, does not end it. */
static size_t item_length(const char *text)
{
	size_t length = 0;

	for (int open = 0; text[length] && (open > 0 || text[length] != ','); length++)
		open += !!strchr("<([", text[length]) - !!strchr(">)]", text[length]);
	return length;
}

int read_patterns(void *field, const char *text, struct error *error)
{
	struct patterns *patterns = field;
	size_t before = patterns->names.count;

	while (*(text += strspn(text, ", \t\r\n"))) {
		size_t length = item_length(text);

		while (isspace((unsigned char)text[length - 1]))
			length--;
		ARRAY_PUSH(&patterns->names, xasprintf("%.*s", (int)length, text));
		text += length;
	}
	return patterns->names.count > before ? 0 : error_set(error, "the list is empty");
}

int read_tag_condition(void *field, const char *text, struct error *error)
{
	struct tag_conditions *conditions = field;
	const char *equals = strchr(text, '=');
	struct tag_condition condition = { 0 };

	if (!equals || equals == text || read_patterns(&condition.values, equals + 1, error))
		return error_set(error, "'%s' is not a tag; write KEY=VALUE, or KEY=* for any",
				 text);
	condition.key = xasprintf("%.*s", (int)(equals - text), text);
	ARRAY_PUSH(&conditions->all, condition);
	return 0;
}

static int read_capacity(struct capacity_choice *choice, char *item, struct error *error)
{
	char *equals = strchr(item, '=');
	char *end = NULL;
	unsigned long capacity = equals ? strtoul(equals + 1, &end, 10) : 0;
	struct id_list cpus = { 0 };

	if (!capacity || capacity > CAPACITY_FULL || *end)
		return error_set(error, "'%s' is not CPU=N with N from 1 to %d, as in 0-3=446",
				 item, CAPACITY_FULL);
	*equals = '\0';

	int status = read_cpus(&cpus, item, error);

	ARRAY_FOR_EACH(cpu, &cpus.ids)
		ARRAY_PUSH(&choice->given, (struct cpu_capacity){ *cpu, capacity });
	ARRAY_FREE(&cpus.ids);
	return status;
}

int read_capacities(void *field, const char *text, struct error *error)
{
	struct capacity_choice *choice = field;
	AUTO_FREE char *copy = xstrdup(text);

	choice->off = strcasecmp(text, "off") == 0;
	for (char *rest = copy; rest && !choice->off;)
		if (read_capacity(choice, strsep(&rest, ","), error))
			return -1;
	return 0;
}
