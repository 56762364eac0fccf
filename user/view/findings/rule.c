#include "view/findings/rule.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "view/views.h"

#define SENTENCE_BYTES 2048

PRINTF_LIKE(2, 0) static void append(struct finding *finding, const char *format, va_list arguments)
{
	AUTO_FREE char *before = finding->text;
	char more[SENTENCE_BYTES];

	vsnprintf(more, sizeof(more), format, arguments);
	finding->text = xasprintf("%s%s", before ?: "", more);
}

struct finding *finding_add(struct inquiry *inquiry, struct finding finding, const char *format,
			    ...)
{
	va_list arguments;

	va_start(arguments, format);
	append(&finding, format, arguments);
	va_end(arguments);
	ARRAY_PUSH(&inquiry->findings, finding);
	return &inquiry->findings.items[inquiry->findings.count - 1];
}

void finding_append(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append(finding, format, arguments);
	va_end(arguments);
}

struct finding *finding_of_kind(const struct inquiry *inquiry, const char *kind)
{
	ARRAY_FOR_EACH(finding, &inquiry->findings)
		if (strcmp(finding->kind, kind) == 0)
			return finding;
	return NULL;
}

static int most_important_first(const void *left, const void *right)
{
	const struct finding *a = left;
	const struct finding *b = right;

	return COMPARE(a->urgency, b->urgency) ?: COMPARE(b->bytes, a->bytes) ?: strcmp(a->kind, b->kind) ?: COMPARE(a->pid, b->pid);
}

finding_list findings_gather(const struct scene *scene)
{
	struct inquiry inquiry = { .scene = scene, .io.view = io_view.name };

	if (scene->has_pages)
		inquiry.holders = holders_at_peak(scene);
	inquiry.heaps = heaps_gather(scene);
	inquiry.cgroups = shortage_list_cgroups(scene);
	io_view.render(scene->context, &inquiry.io);
#define RULE_CALL(name) name##_rule(&inquiry);
	RULE_LIST(RULE_CALL)
#undef RULE_CALL
	ARRAY_SORT(&inquiry.findings, most_important_first);
	ARRAY_FREE(&inquiry.holders);
	heaps_free(&inquiry.heaps);
	ARRAY_FREE(&inquiry.cgroups);
	report_clear(&inquiry.io);
	return inquiry.findings;
}

void findings_free(finding_list *findings)
{
	ARRAY_FOR_EACH(finding, findings)
		free(finding->text);
	ARRAY_FREE(findings);
}
