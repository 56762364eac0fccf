#include "cli/options/choices.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/edit_distance.h"
#include "engine/report/formats.h"
#include "event/names.h"
#include "view/views.h"

#define LONGEST_WORD 32

const char *view_names(size_t index)
{
	return views[index] ? views[index]->name : NULL;
}

const char *format_names(size_t index)
{
	return formats[index] ? formats[index]->name : NULL;
}

const char *stack_mode_names(size_t index)
{
	return index <= STACKS_ALL ? stack_mode_name(index) : NULL;
}

const char *peak_names(size_t index)
{
	static const char *const names[PEAKS + 1] = {
		[PEAK_VM] = "peak-vm", [PEAK_VMAS] = "peak-vmas", [PEAK_RSS] = "peak-rss"
	};

	return names[index];
}

const char *detail_names(size_t index)
{
	static const char *const names[] = { [DETAIL_USUAL] = "usual",
					     [DETAIL_FILES] = "files",
					     [DETAIL_LARGE] = "large",
					     [DETAIL_ALL] = "all",
					     NULL };

	return names[index];
}

const char *generated_names(size_t index)
{
	static const char *const names[] = { "man", "bash", "zsh", NULL };

	return names[index];
}

const char *source_names(size_t index)
{
	return source_name(1U << index);
}

const char *kind_names(size_t index)
{
	static const char *const names[] = { "task", "mapping", "fault", "pages",
					     "file", "block",   NULL };

	return names[index];
}

/* "--events faults" and "--kind fault" are too alike to remember which has the s. */
static bool same_but_for_plural(const char *a, const char *b)
{
	size_t shorter = MIN(strlen(a), strlen(b));
	const char *rest = a[shorter] ? a + shorter : b + shorter;

	return strncasecmp(a, b, shorter) == 0 && strcasecmp(rest, "s") == 0;
}

int choices_find(name_list *names, const char *noun, const char *word, struct error *error)
{
	for (int i = 0; names(i); i++)
		if (strcasecmp(names(i), word) == 0)
			return i;
	for (int i = 0; (names == source_names || names == kind_names) && names(i); i++)
		if (same_but_for_plural(names(i), word))
			return i;

	AUTO_FREE char *valid = choices_join(names);

	return error_set(error, "unknown %s '%.64s'; choose from %s", noun, word, valid);
}

char *choices_join(name_list *names)
{
	char *joined = xstrdup(names(0));

	for (size_t i = 1; names(i); i++) {
		AUTO_FREE char *shorter = joined;

		joined = xasprintf("%s, %s", shorter, names(i));
	}
	return joined;
}

const char *choices_nearest(name_list *names, const char *word)
{
	size_t length = strlen(word);
	size_t least = length > 3 ? 3 : 2;
	const char *nearest = NULL;

	for (size_t i = 0; length < LONGEST_WORD && names(i); i++) {
		bool abbreviates = length >= 3 && strncmp(names(i), word, length) == 0;
		size_t distance = abbreviates ? 1 : edit_distance(names(i), word);

		if (distance < least) {
			least = distance;
			nearest = names(i);
		}
	}
	return nearest;
}
