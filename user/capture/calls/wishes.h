/* What has come of each pattern, and the functions that they have matched. */
#pragma once

#include "capture/load/probe_request.h"

#define SUGGESTIONS 3

struct suggestion {
	char *name;
	size_t distance;
};

struct wish {
	const struct probe_pattern *pattern;
	bool kernel;
	bool granted;  /* a function that it matches can be probed */
	bool excused;  /* it was not, for a reason that has been given and is not its name */
	char *refusal; /* "NAME in FILE: reason" for the first that cannot */
	size_t refusals, refusals_told;
	struct suggestion nearest[SUGGESTIONS]; /* best first */
};

struct probed_function {
	char *name, *module;
	bool kernel;
};

struct wishes {
	ARRAY(struct wish) list;
	ARRAY(struct probed_function) functions; /* function n is at n - 1 */
};

void wishes_init(struct wishes *wishes, const struct probe_request *request);
void wishes_deinit(struct wishes *wishes);

/* Returns its number. */
uint32_t wishes_add_function(struct wishes *wishes, const char *name, const char *module,
			     bool kernel);

/* Offers a name that did not match, to be suggested if none does. */
void wish_consider(struct wish *wish, const char *name);
void wish_refuse(struct wish *wish, const char *name, const char *module, const char *reason);

/*
 * Says what was refused, or else that nothing matches and what might have been meant. Returns -1.
 */
int wish_explain(const struct wish *wish, struct error *error);
