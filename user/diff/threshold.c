#include "diff/threshold.h"

#include "diff/parts.h"

void thresholds_clear(struct thresholds *thresholds)
{
	ARRAY_FOR_EACH(threshold, &thresholds->all) {
		free(threshold->text);
		free(threshold->function);
	}
	ARRAY_FREE(&thresholds->all);
}

static struct figure mean_time(const struct run *run, const char *function)
{
	const struct timing *timing = run_find_function(run, function);
	return figure_of_real(timing ? distribution_mean(&timing->durations) : NAN);
}

static struct verdict figures_for(const struct threshold *threshold, const struct run *old,
				  const struct run *new)
{
	enum metric metric = threshold->metric;

	if (threshold->function)
		return (struct verdict){ .old = mean_time(old, threshold->function),
					 .new = mean_time(new, threshold->function),
					 .unit = UNIT_NS };
	/* Snapshots have one moment, which is their peak. */
	if (metric_is_peak(metric) && !old->figures[metric].known && !new->figures[metric].known)
		metric++;
	return (struct verdict){ .old = old->figures[metric],
				 .new = new->figures[metric],
				 .unit = metric_unit(metric) };
}

struct verdict threshold_judge(const struct threshold *threshold, const struct run *old,
			       const struct run *new)
{
	struct verdict verdict = figures_for(threshold, old, new);
	long double seen = (long double)verdict.new.value;
	long double limit = threshold->limit;

	if (threshold->basis != BASIS_VALUE)
		seen -= (long double)verdict.old.value;
	/* Without a division, a change of exactly the limit is seen as that. */
	if (threshold->basis == BASIS_PERCENT && (verdict.old.value || verdict.new.value)) {
		seen *= 100;
		limit *= (long double)verdict.old.value;
	}
	verdict.decided =
		verdict.new.known && (verdict.old.known || threshold->basis == BASIS_VALUE);
	verdict.crossed = verdict.decided && (seen == limit ? threshold->inclusive
							    : (seen < limit) == threshold->below);
	/* What a run lacks could only have added to its figures. */
	verdict.is_doubtful = !run_is_complete(new, old) ||
			      (new->peak_is_lower_bound &&metric_is_peak(threshold->metric)) ||
			      (threshold->basis != BASIS_VALUE && !run_is_complete(old, new));
	verdict.decided &= verdict.crossed || !verdict.is_doubtful;
	return verdict;
}
