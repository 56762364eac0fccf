#include "format/printing.h"

void printing_begin(struct printing *printing, const struct format *format)
{
	*printing = (struct printing){ .format = format,
				       .report.view = "test",
				       .state = xcalloc(1, format->state_size) };
	printing->options.out = open_memstream(&printing->text, &printing->size);
}

const char *printing_print(struct printing *printing, struct occasion occasion)
{
	printing->format->print(printing->state, &printing->options, &printing->report, &occasion);
	report_clear(&printing->report);
	fflush(printing->options.out);
	return printing->text;
}

const char *printing_finish(struct printing *printing)
{
	int status =
		printing->format->finish(printing->state, &printing->options, &printing->error);

	fflush(printing->options.out);
	return status ? NULL : printing->text;
}

void printing_end(struct printing *printing)
{
	if (printing->format->clear)
		printing->format->clear(printing->state);
	fclose(printing->options.out);
	free(printing->text);
	free(printing->state);
}
