/* Gives each distinct text a number, counting from 0 in the order in which they come. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/id_map.h"

#define NO_NUMBER SIZE_MAX

/* A zeroed one is empty. */
struct numbering {
	ARRAY(char *) texts;
	struct id_map by_hash;
};

void numbering_clear(struct numbering *numbering);

/* NO_NUMBER if @text has none yet. */
size_t numbering_find(const struct numbering *numbering, const char *text);
/* Copies @text if it is new. */
size_t numbering_add(struct numbering *numbering, const char *text);
