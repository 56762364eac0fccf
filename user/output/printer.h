/* Prints reports to a stream in the chosen format, and keeps the first failure. */
#pragma once

#include "base/progress.h"
#include "format/format.h"

struct printer {
	const struct format *format;
	struct print_options options; /* without a stream, nothing is printed */
	void *state;                  /* the format's */
	struct progress *progress;    /* a bar on the same terminal, or NULL */
	int write_error;              /* the errno of the first write that failed */
	bool gave_up;                 /* the format found no use for the tables, and has said so */
};

/* @out may be NULL. */
void printer_init(struct printer *printer, const struct format *format,
		  struct print_options options, FILE *out);
void printer_deinit(struct printer *printer);

void printer_print(struct printer *printer, const struct report *report,
		   const struct occasion *occasion);
void printer_flush(struct printer *printer);
/* Ends the document, after the last report. */
void printer_finish(struct printer *printer);
