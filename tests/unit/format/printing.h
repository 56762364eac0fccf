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
	struct error error;
};

void printing_begin(struct printing *printing, const struct format *format);
/* Prints the report and empties it. Returns all that has been printed so far. */
const char *printing_print(struct printing *printing, struct occasion occasion);
/* Returns the whole document, or NULL with the error set. */
const char *printing_finish(struct printing *printing);
void printing_end(struct printing *printing);
