#include "model/common/options.h"

#include <fnmatch.h>
#include <string.h>

static void patterns_clear(struct patterns *list)
{
	ARRAY_FOR_EACH(name, &list->names)
		free(*name);
	ARRAY_FREE(&list->names);
}

void call_options_clear(struct call_options *options)
{
	patterns_clear(&options->functions);
	patterns_clear(&options->preemption_roots);
	ARRAY_FOR_EACH(condition, &options->tags.all) {
		free(condition->key);
		patterns_clear(&condition->values);
	}
	ARRAY_FREE(&options->tags.all);
	ARRAY_FREE(&options->capacity.given);
}

/* A name may itself hold glob characters, as "[mmap]" and "operator*" do. */
bool pattern_matches(const char *pattern, const char *name)
{
	return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

bool patterns_match(const struct patterns *list, const char *name)
{
	ARRAY_FOR_EACH(pattern, &list->names)
		if (pattern_matches(*pattern, name))
			return true;
	return false;
}
