/* What the readers of one line of a list of mappings know beforehand, and what they find. */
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
