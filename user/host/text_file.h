/* Reads a file of the kernel's line by line. One that cannot be opened has no lines. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/macros.h"

struct text_file {
	FILE *stream; /* NULL, with errno set, if it could not be opened */
	char *line;   /* without its newline */
	size_t capacity;
};

struct text_file text_file_open(const char *path_format, ...) PRINTF_LIKE(1, 2);
void text_file_close(struct text_file *file);
bool text_file_next(struct text_file *file);

#define FOR_EACH_LINE(each, ...)                                                                   \
	for (CLEANUP(text_file_close) struct text_file(each) = text_file_open(__VA_ARGS__);        \
	     text_file_next(&(each));)

/* What follows @key and a colon or a space at the start of @line, or NULL. */
const char *line_value(const char *line, const char *key);
/* The same as a number, or 0. */
uint64_t line_number(const char *line, const char *key);
