/* What held the peak, if memory rose by 16 MiB or more during the trace. */
#include "view/common/totals.h"
#include "view/findings/explanation.h"

#define LEAST_RISE (16 * MIB)

void peak_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	const struct series *series = model_series(scene->context->model);
	uint64_t peak = series_peak_real(series);
	uint64_t start = 0;

	ARRAY_FOR_EACH(holder, &inquiry->holders)
		start += holder->real_bytes - MIN(holder->grown_bytes, holder->real_bytes);
	if (!scene->has_pages || peak < start + LEAST_RISE)
		return;

	struct culprit culprit =
		culprit_among_holders(inquiry, offsetof(struct peak_holder, grown_bytes));
	const struct finding *earlier =
		finding_of_kind(inquiry, "oom") ?: finding_of_kind(inquiry, "leak") ?: finding_of_kind(inquiry, "growth");
	bool said = earlier && earlier->stack == culprit.stack;
	struct finding *finding =
		finding_add(inquiry,
			    (struct finding){ "peak", URGENCY_ANSWER, .bytes = peak, .view = "peak",
					      .table = "peak_stacks" },
			    "Memory peaked at %s%s after %s",
			    totals_peak_is_lower_bound(scene) ? "no less than " : "",
			    units_bytes(peak).text, units_duration(series->real_peak.time_ns).text);

	if (start >= MIB)
		finding_append(finding, ", up from %s", units_bytes(start).text);
	if (series_peak_rss(series) > peak + peak / 4)
		finding_append(finding, " (RSS adds up to %s, as the processes share pages)",
			       units_bytes(series_peak_rss(series)).text);
	finding_append(finding, ".");
	if (said && culprit.stack) {
		finding->pid = culprit.holder->pid;
		finding->stack = culprit.stack;
		finding_append(finding, " %s of it is from %s.", units_bytes(culprit.amount).text,
			       culprit_name(scene, culprit.stack).text);
	} else if (!said || strcmp(earlier->kind, "oom") == 0) {
		explain_memory(inquiry, finding, culprit);
	}
}
