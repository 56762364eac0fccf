#include "model/counters.h"

#define LEAST_COUNTER_BATCH 32
#define RESIDENT_COUNTERS 3 /* of anonymous, file and shared pages */

uint64_t counters_slack_bytes(const struct trace_info *trace)
{
	uint64_t cpus = trace->start.cpus;

	return RESIDENT_COUNTERS * cpus * MAX(2 * cpus, LEAST_COUNTER_BATCH) *
	       trace->start.page_size;
}

static void set_overdue(struct space *space, uint64_t bytes)
{
	uint64_t more = bytes - space->overdue_bytes;

	space->overdue_bytes = bytes;
	space->commons->usage.all.rss_bytes -= more;
	space->owner->account.ledger[GROWTH_RECLAIMED] -= more;
}

/* The pages went bit by bit before there was proof, so a peak that is still rising had them too. */
static void take_back_peaks(struct series *series, struct space *space, uint64_t bytes)
{
	struct process *owner = space->owner;

	if (owner->peak_rss_bytes <= space_resident(space))
		owner->peak_rss_bytes = MAX(saturating_subtract(owner->peak_rss_bytes, bytes),
					    owner->account.start_rss_bytes);
	if (series->peaks[PEAK_RSS].value <= space->commons->usage.all.rss_bytes)
		series_lower_peak(series, bytes);
}

void counters_follow(struct books *books, struct series *series, struct space *space,
		     uint64_t counted_bytes)
{
	uint64_t listed = space->usage.all.rss_bytes;
	uint64_t surplus = saturating_subtract(listed, counted_bytes);

	if (!counted_bytes) {
		if (space->overdue_bytes > listed)
			set_overdue(space, listed);
		return;
	}
	if (!space->overdue_bytes && surplus > counters_slack_bytes(&books->trace))
		take_back_peaks(series, space, MIN(surplus, counters_slack_bytes(&books->trace)));
	else if (!space->overdue_bytes)
		return;
	set_overdue(space, surplus);
}

void counters_settle(struct books *books, struct space *space, uint64_t bytes)
{
	uint64_t left = saturating_subtract(space->overdue_bytes, bytes);

	set_overdue(space, left > counters_slack_bytes(&books->trace) ? left : 0);
}

void counters_apply_check(struct space *space, int64_t unexplained_bytes)
{
	if (!space || !space->owner)
		return;

	uint64_t misjudged = MIN(space->overdue_bytes, (uint64_t)MAX(unexplained_bytes, 0));

	set_overdue(space, space->overdue_bytes - misjudged);
	unexplained_bytes -= (int64_t)misjudged;
	space->owner->account.ledger[GROWTH_UNEXPLAINED] +=
		(uint64_t)unexplained_bytes - (uint64_t)space->unexplained_bytes;
	space->unexplained_bytes = unexplained_bytes;
}

void counters_apply_high_water(struct books *books, struct series *series, struct process *process,
			       const struct high_water_event *mark)
{
	uint64_t seen = process->peak_rss_bytes;
	bool blind = books->trace.start.light || damage_lost(&books->trace.damage);
	uint64_t tolerance = blind ? 0 : counters_slack_bytes(&books->trace);

	if (process->hidden || !process->space || process->space->owner != process)
		return;
	if (mark->reached_now) {
		books->activity.high_water_bytes =
			MAX(books->activity.high_water_bytes, mark->bytes);
		if (mark->bytes > saturating_add(seen, tolerance)) {
			process->peak_rss_bytes = mark->bytes;
			series->least_peak_bytes = MAX(series->least_peak_bytes, mark->bytes);
		}
	}
	if (mark->bytes >= seen || !process->account.ledger[GROWTH_RECLAIMED])
		return;
	process->peak_rss_bytes = MAX(mark->bytes, space_resident(process->space));
	if (books->processes.joined == 1)
		series_lower_peak(series, saturating_subtract(series->peaks[PEAK_RSS].value,
							      process->peak_rss_bytes));
}
