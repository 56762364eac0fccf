#include "base/remarks.h"

#include <stdarg.h>
#include <stdio.h>

void remarks_add(struct remarks *remarks, const char *format, ...)
{
	if (remarks->count++ >= REMARKS_KEPT)
		return;

	struct error *line = &remarks->lines[remarks->count - 1];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line->message, sizeof(line->message), format, arguments);
	va_end(arguments);
}
