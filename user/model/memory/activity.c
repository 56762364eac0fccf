#include "model/memory/activity.h"

void activity_clear(struct activity *activity)
{
	memset(activity->operations, 0, sizeof(activity->operations));
	tally_clear(&activity->faulted);
	tally_clear(&activity->released);
	tally_clear(&activity->refaulted);
	tally_clear(&activity->reshaped);
	tally_clear(&activity->failed);
	stalls_clear(&activity->stalls);
}
