/* The user that a launched command runs as. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct identity {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	int group_count;
	char *name, *home; /* NULL for a number that no account has */
};

/* @text is USER or USER:GROUP, each a name or a number. Needs identity_clear() in any case. */
int identity_find(struct identity *identity, const char *text, struct error *error);
void identity_clear(struct identity *identity);

/* Takes it on for good, with none of our capabilities. Returns -1 and sets errno on failure. */
int identity_assume(const struct identity *identity);
