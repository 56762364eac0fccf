/* What the user wants to see of a snapshot, beside the filter's --comm and --file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum detail {
	DETAIL_USUAL, /* all that a report of a sensible size can hold */
	DETAIL_FILES, /* no sections or symbols */
	DETAIL_LARGE, /* only the symbols of a page or more */
	DETAIL_ALL,
};

/* A zeroed one asks for the usual. */
struct drill_down {
	const uint32_t *pids; /* any of them */
	size_t pid_count;
	const char *section; /* a glob */
	enum detail detail;
	bool no_cmdline;
	/* For people: the rows that sum over processes, and the largest nodes of the tree. */
	bool brief;
	size_t top; /* how many of those nodes; 0 for a screenful */
};
