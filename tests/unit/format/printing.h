/* Prints reports into memory. */
#pragma once

#include "format/format.h"

struct printing {
	const struct format *format;
	struct print_options options;
	struct report report;
	void *state;
	char *text;
	size_t size;
};

void printing_begin(struct printing *printing, const struct format *format);
/* Prints the report and empties it. Returns all that has been printed so far. */
const char *printing_print(struct printing *printing, struct occasion occasion);
void printing_end(struct printing *printing);
