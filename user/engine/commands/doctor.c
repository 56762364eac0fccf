#include "engine/commands/doctor.h"

#include <string.h>

#include "base/cleanup.h"
#include "capture/checkup.h"
#include "engine/report/formats.h"
#include "output/message.h"
#include "output/output.h"

static const struct column feature_columns[] = {
	{ "feature", "FEATURE", COLUMN_TEXT }, { "available", NULL, COLUMN_BOOL },
	{ NULL, "AVAILABLE", COLUMN_TEXT },    { "purpose", "FOR", COLUMN_TEXT },
	{ "reason", NULL, COLUMN_TEXT },       { "fix", NULL, COLUMN_TEXT },
};
/* Sentences are too long for a table's line. With no keys, they reach only people. */
static const struct column advice_columns[] = { { NULL, NULL, COLUMN_TEXT } };

static const struct table_schema features_schema = { "features", NULL,
						     TABLE_COLUMNS(feature_columns),
						     TABLE_ALL_ROWS };
static const struct table_schema advice_schema = { "advice", NULL, TABLE_COLUMNS(advice_columns),
						   TABLE_NOT_IN_TEXT };

/* Ends @fault after its reason, and returns its fix. */
static char *split_off_fix(char *fault)
{
	char *separator = strstr(fault, ": ") ?: strstr(fault, "; ");

	if (!separator)
		return NULL;
	*separator = '\0';
	return separator + 2;
}

static void add_finding(struct table *features, struct table *advice, const struct finding *finding,
			const struct finding *tracing)
{
	const char *fault =
		finding->needs_tracing && tracing->fault ? tracing->fault : finding->fault;
	AUTO_FREE char *reason = fault ? xstrdup(fault) : NULL;
	const char *fix = reason ? split_off_fix(reason) : NULL;

	TABLE_ROW(features, cell_text(finding->feature), cell_uint(!fault),
		  cell_text(fault ? "no" : "yes"), cell_text(finding->purpose), cell_text(reason),
		  cell_text(fix));
	if (finding->fault)
		table_add_note(advice, "%s: %s%s%s.", finding->feature, reason,
			       fix ? ". Fix: " : "", fix ?: "");
}

static void add_formats(findings *list)
{
	for (const struct format *const *format = formats; *format; format++)
		if ((*format)->unavailable)
			ARRAY_PUSH(list,
				   (struct finding){ .feature = (*format)->name,
						     .purpose = "--format",
						     .fault = xstrdup((*format)->unavailable) });
}

static void print_findings(const findings *list, const struct format *format, FILE *out)
{
	const struct print_options print = { .out = out };
	struct report report = { .view = "doctor" };
	struct table *features = report_add_table(&report, &features_schema);
	struct table *advice = report_add_table(&report, &advice_schema);
	AUTO_FREE void *state = xcalloc(1, format->state_size);

	ARRAY_FOR_EACH(finding, list)
		add_finding(features, advice, finding, list->items);
	format->print(state, &print, &report, &(struct occasion){ .final = true });
	if (format->clear)
		format->clear(state);
	report_clear(&report);
}

static int examine(const struct options *options, struct output *output, struct error *error)
{
	if (output_open(output, options->report_path ?: "-", OUTPUT_REPORT, error) ||
	    output_begin(output, error))
		return -1;

	findings list = checkup_run();
	int status = list.items[0].fault ? STATUS_FAILED : STATUS_FINE;

	add_formats(&list);
	print_findings(&list, options->format, output->stream);
	findings_clear(&list);
	return status;
}

int doctor_run(const struct options *options)
{
	struct output output;
	struct error error;
	int status = examine(options, &output, &error);

	if (output_close(&output, 0, &error) == 0 && status >= 0)
		return status;
	message("%s", error.message);
	return STATUS_FAILED;
}
