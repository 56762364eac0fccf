/*
 * One line of a list of mappings, as procfs, pmap, gdb or an Android tombstone prints it, after any
 * prefix that a logger or grep has put before it.
 */
#pragma once

#include "import/memory/listing_line.h"

/* The result points into @text, which is changed. */
struct listing_line listing_parse(struct listing *listing, char *text);
