/*
 * One line of a list of mappings, as procfs, pmap, gdb or an Android tombstone prints it, after any
 * prefix that a logger or grep has put before it.
 */
#pragma once

#include "host/maps_line.h"

/* What earlier lines have shown. Zeroed, it knows nothing. */
struct listing {
	bool has_plain, has_prefixed; /* mappings */
	bool lacks_permissions;
	/* From the heading of pmap -X: how many numbers follow the inode, and which are wanted. */
	unsigned numbers, size_at, rss_at;
	bool has_flags, in_totals;
};

struct listing_line {
	struct maps_line line;
	bool sized;
	uint64_t resident_bytes;
};

/* The result points into @text, which is changed. */
struct listing_line listing_parse(struct listing *listing, char *text);
