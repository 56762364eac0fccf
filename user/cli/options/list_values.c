#include "cli/options/list_values.h"

#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"

#define LIST_SEPARATORS ", \t\r\n"
#define HIGHEST_CPU 8191

/* Commas or white space separate the items, so that "$(pidof name)" is a list. */
static int read_list(void *field, const char *text, option_reader *read_item, struct error *error)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest;
	char *item = strtok_r(copy, LIST_SEPARATORS, &rest);

	if (!item)
		return error_set(error, "the list is empty");
	for (; item; item = strtok_r(NULL, LIST_SEPARATORS, &rest))
		if (read_item(field, item, error))
			return -1;
	return 0;
}

/* Returns what follows the digits, or NULL if there are none or they exceed @highest. */
static const char *scan_id(const char *text, uint32_t highest, uint32_t *id)
{
	char *end;
	unsigned long long value = strtoull(text, &end, 10);

	*id = value;
	return isdigit((unsigned char)*text) && value <= highest ? end : NULL;
}

static void add_id(struct id_list *list, uint32_t id)
{
	ARRAY_FOR_EACH(known, &list->ids)
		if (*known == id)
			return;
	ARRAY_PUSH(&list->ids, id);
}

static int read_task(void *field, const char *text, struct error *error)
{
	uint32_t id;
	const char *end = scan_id(text, INT32_MAX, &id);

	if (!end || *end || !id)
		return error_set(
			error, "'%s' is not an id; give numbers, as pidof or ps prints them", text);
	add_id(field, id);
	return 0;
}

static int read_cpu_range(void *field, const char *text, struct error *error)
{
	uint32_t first;
	const char *end = scan_id(text, HIGHEST_CPU, &first);
	uint32_t last = first;

	if (end && *end == '-')
		end = scan_id(end + 1, HIGHEST_CPU, &last);
	if (!end || *end || last < first)
		return error_set(error, "'%s' is not a CPU; write the list like 0,4-7", text);
	for (uint32_t cpu = first; cpu <= last; cpu++)
		add_id(field, cpu);
	return 0;
}

int read_tasks(void *field, const char *text, struct error *error)
{
	return read_list(field, text, read_task, error);
}

int read_cpus(void *field, const char *text, struct error *error)
{
	return read_list(field, text, read_cpu_range, error);
}

static int add_bit(uint32_t *mask, int bit)
{
	if (bit < 0)
		return -1;
	*mask |= 1U << bit;
	return 0;
}

static int read_source(void *field, const char *text, struct error *error)
{
	return add_bit(field, choices_find(source_names, "event", text, error));
}

static int read_kind(void *field, const char *text, struct error *error)
{
	return add_bit(field, choices_find(kind_names, "kind", text, error));
}

int read_sources(void *field, const char *text, struct error *error)
{
	return read_list(field, text, read_source, error);
}

int read_kinds(void *field, const char *text, struct error *error)
{
	return read_list(field, text, read_kind, error);
}

static int read_view(void *field, const char *text, struct error *error)
{
	struct view_list *list = field;

	list->given = true;
	/* Every report has the last two anyway. */
	if (!strcasecmp(text, "none") || !strcasecmp(text, meta_view.name) ||
	    !strcasecmp(text, health_view.name))
		return 0;

	int index = choices_find(view_names, "view", text, error);

	if (index < 0)
		return -1;
	if (!view_list_has(list, views[index]))
		ARRAY_PUSH(&list->views, views[index]);
	return 0;
}

int read_views(void *field, const char *text, struct error *error)
{
	return read_list(field, text, read_view, error);
}
