#include "host/text_file.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>

struct text_file text_file_open(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);
	return (struct text_file){ .stream = fopen(path, "re") };
}

void text_file_close(struct text_file *file)
{
	cleanup_stream(&file->stream);
	free(file->line);
}

bool text_file_next(struct text_file *file)
{
	if (!file->stream || getline(&file->line, &file->capacity, file->stream) < 0)
		return false;
	*strchrnul(file->line, '\n') = '\0';
	return true;
}

const char *line_value(const char *line, const char *key)
{
	size_t length = strlen(key);

	return strncmp(line, key, length) == 0 && (line[length] == ':' || line[length] == ' ')
		       ? line + length + 1
		       : NULL;
}

uint64_t line_number(const char *line, const char *key)
{
	const char *value = line_value(line, key);

	return value ? strtoull(value, NULL, 10) : 0;
}
