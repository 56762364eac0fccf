#include "event/filter.h"

#include <fnmatch.h>
#include <string.h>

static bool list_admits(const uint32_t *list, uint32_t count, uint32_t value)
{
	for (uint32_t i = 0; i < count; i++)
		if (list[i] == value)
			return true;
	return count == 0;
}

/* A name may itself hold glob characters, as "[heap]" does. */
static bool matches(const char *pattern, const char *name)
{
	return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

bool filter_admits_task(const struct filter *filter, const struct event *event, const char *comm)
{
	return list_admits(filter->tids, filter->tid_count, event->tid) &&
	       list_admits(filter->cpus, filter->cpu_count, event->cpu) &&
	       (!filter->comm || matches(filter->comm, comm));
}

bool filter_admits_file(const struct filter *filter, const char *name)
{
	if (!filter->file)
		return true;

	const char *slash = strrchr(name, '/');

	return matches(filter->file, name) || (slash && matches(filter->file, slash + 1));
}
