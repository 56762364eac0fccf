#include "output/message.h"

#include <inttypes.h>
#include <stdarg.h>

#include "text/screen.h"

#define MESSAGE_BYTES 2048

void message(const char *format, ...)
{
	struct screen screen = { .out = stderr };
	char text[MESSAGE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	flockfile(stderr); /* the thread that writes a log has messages too */
	screen_put(&screen, "vmbpf: ");
	screen_put(&screen, text);
	screen_end_line(&screen);
	funlockfile(stderr);
}

void message_remarks(const struct remarks *remarks)
{
	for (uint64_t i = 0; i < MIN(remarks->count, REMARKS_KEPT); i++)
		message("%s", remarks->lines[i].message);
	if (remarks->count > REMARKS_KEPT)
		message("and %" PRIu64 " more like these", remarks->count - REMARKS_KEPT);
}
