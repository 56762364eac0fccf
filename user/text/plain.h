/* Untrusted names as UTF-8 that is safe to show, for formats that have no escapes of their own. */
#pragma once

#include <stddef.h>

/*
 * Control characters and bytes that are not UTF-8 become text such as \n, \x1b and \u202e, and a
 * backslash is doubled, so different names stay different. The ASCII characters in @reserved are
 * escaped too, and the controls in @spared are not. The caller frees the result.
 */
char *plain_text(const char *text, const char *reserved, const char *spared);
/* The same for a list, with the one-character @separator between its items and nowhere else. */
char *plain_join(const char *const *texts, size_t count, const char *separator, const char *spared);
