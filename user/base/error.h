/*
 * Errors that carry their context. A function that can fail takes a struct error last, and returns
 * -1 or NULL after filling it with one line that names the cause and, if there is one, the fix.
 */
#pragma once

#include "base/macros.h"

struct error {
	char message[1024];
};

/* Both return -1, so that a caller can write "return error_set(...)". */
int error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends ": " and the text for the current errno. */
int error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
