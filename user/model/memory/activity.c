#include "model/memory/activity.h"

void activity_clear(struct activity *activity)
{
	memset(activity->operations, 0, sizeof(activity->operations));
	memset(activity->counters, 0, sizeof(activity->counters));
	activity->seen_faults = activity->high_water_bytes = 0;
	for (size_t i = 0; i < ACTIVITY_TALLIES; i++)
		tally_clear(&activity->tallies[i]);
	stalls_clear(&activity->stalls);
}
