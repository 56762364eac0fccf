#include "output/printer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "output/message.h"

static bool wants_colour(FILE *out)
{
	const char *refusal = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	return isatty(fileno(out)) && !(refusal && *refusal) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}

void printer_init(struct printer *printer, const struct format *format,
		  struct print_options options, FILE *out)
{
	*printer = (struct printer){ .format = format };
	if (!out)
		return;
	printer->options = options;
	printer->options.out = out;
	printer->options.colour = wants_colour(out);
	printer->state = xcalloc(1, format->state_size);
}

void printer_deinit(struct printer *printer)
{
	if (printer->state && printer->format->clear)
		printer->format->clear(printer->state);
	free(printer->state);
}

static bool can_print(const struct printer *printer)
{
	return printer->options.out && !printer->write_error;
}

void printer_print(struct printer *printer, const struct report *report,
		   const struct occasion *occasion)
{
	if (!can_print(printer))
		return;
	if (printer->progress && report->tables.count)
		progress_erase(printer->progress);
	printer->format->print(printer->state, &printer->options, report, occasion);
}

void printer_flush(struct printer *printer)
{
	FILE *out = printer->options.out;

	if (can_print(printer) && (fflush(out) || ferror(out)))
		printer->write_error = errno ? errno : EIO;
}

void printer_finish(struct printer *printer)
{
	struct error error;

	printer_flush(printer);
	if (!printer->format->finish || !can_print(printer))
		return;
	printer->gave_up = printer->format->finish(printer->state, &printer->options, &error);
	if (printer->gave_up)
		message("%s", error.message);
	printer_flush(printer);
}
