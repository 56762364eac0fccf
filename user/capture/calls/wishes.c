#include "capture/calls/wishes.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/edit_distance.h"

#define SHORTEST_FRAGMENT 4

void wishes_init(struct wishes *wishes, const struct probe_request *request)
{
	*wishes = (struct wishes){ 0 };
	ARRAY_FOR_EACH(pattern, &request->patterns)
		ARRAY_PUSH(&wishes->list, (struct wish){ pattern, .kernel = pattern->kernel });
}

void wishes_deinit(struct wishes *wishes)
{
	ARRAY_FOR_EACH(wish, &wishes->list) {
		free(wish->refusal);
		for (size_t i = 0; i < SUGGESTIONS; i++)
			free(wish->nearest[i].name);
	}
	ARRAY_FOR_EACH(function, &wishes->functions) {
		free(function->name);
		free(function->module);
	}
	ARRAY_FREE(&wishes->list);
	ARRAY_FREE(&wishes->functions);
}

uint32_t wishes_add_function(struct wishes *wishes, const char *name, const char *module,
			     bool kernel)
{
	ARRAY_PUSH(&wishes->functions,
		   (struct probed_function){ xstrdup(name), xstrdup(module), kernel });
	return wishes->functions.count;
}

/* Lower is nearer: a missing qualifier, then slips of the fingers, then any name that holds it. */
static size_t distance_to(const char *word, const char *name)
{
	size_t length = strlen(word), name_length = strlen(name);
	size_t extra = MAX(length, name_length) - MIN(length, name_length);
	size_t most_slips = length > 4 ? 2 : 1;
	const char *inside = strcasestr(name, word);

	if (inside && !inside[length] && (inside == name || strchr(":.", inside[-1])))
		return 0;
	if (length > name_length && word[name_length] == '(' && !strncmp(word, name, name_length))
		return 0;

	size_t slips = extra <= most_slips && length < EDIT_DISTANCE_MAX_WORD
			       ? edit_distance(name, word)
			       : SIZE_MAX;

	if (slips <= most_slips)
		return slips;
	return inside && length >= SHORTEST_FRAGMENT ? most_slips + extra : SIZE_MAX;
}

void wish_consider(struct wish *wish, const char *name)
{
	size_t distance = wish->granted ? SIZE_MAX : distance_to(wish->pattern->function, name);
	struct suggestion *nearest = wish->nearest;
	size_t place = 0;

	if (distance == SIZE_MAX)
		return;
	for (; place < SUGGESTIONS && nearest[place].name && nearest[place].distance <= distance;
	     place++)
		if (strcmp(nearest[place].name, name) == 0)
			return;
	if (place == SUGGESTIONS)
		return;
	free(nearest[SUGGESTIONS - 1].name);
	memmove(&nearest[place + 1], &nearest[place], (SUGGESTIONS - 1 - place) * sizeof(*nearest));
	nearest[place] = (struct suggestion){ xstrdup(name), distance };
}

void wish_refuse(struct wish *wish, const char *name, const char *module, const char *reason)
{
	if (wish->refusals++ > wish->refusals_told)
		return;
	free(wish->refusal);
	wish->refusal = xasprintf("%s in %s: %s", name, module, reason);
}

static int explain_absence(const struct wish *wish, struct error *error)
{
	const struct suggestion *nearest = wish->nearest;

	error_set(error, "no %sfunction matches '%s'", wish->kernel ? "kernel " : "",
		  wish->pattern->text);
	if (!nearest[0].name)
		return error_set(error, "%s; %s", error->message,
				 wish->kernel
					 ? "it may be inlined, or in a module that is not loaded"
					 : "it may be inlined, or its file stripped of symbols");
	for (size_t i = 0; i < SUGGESTIONS && nearest[i].name; i++) {
		bool last = i + 1 == SUGGESTIONS || !nearest[i + 1].name;

		error_set(error, "%s%s%s%s", error->message,
			  !i     ? "; did you mean "
			  : last ? " or "
				 : ", ",
			  nearest[i].name, last ? "?" : "");
	}
	return -1;
}

int wish_explain(const struct wish *wish, struct error *error)
{
	size_t untold = wish->refusals - wish->refusals_told;

	if (!wish->refusal)
		return explain_absence(wish, error);
	if (untold <= 1)
		return error_set(error, "cannot probe %s", wish->refusal);
	return error_set(error, "cannot probe %zu matches of '%s', such as %s", untold,
			 wish->pattern->text, wish->refusal);
}
