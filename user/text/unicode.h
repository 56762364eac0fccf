/*
 * What the formats must know about characters. The C library's answers depend on the locales that
 * a machine has, and a replay must print the same bytes on any machine.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the length of the character that @text starts with, or 0 if it is not valid UTF-8. */
size_t unicode_decode(const char *text, uint32_t *character);

/* Whether it commands a terminal, reorders text or hides in it. */
bool unicode_is_control(uint32_t character);

/* In terminal columns. Combining marks of rarer scripts count as 1, which errs towards fitting. */
unsigned unicode_width(uint32_t character);
