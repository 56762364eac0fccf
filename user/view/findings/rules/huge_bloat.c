/* Huge pages hold 16 MiB or more of nothing but zeros, and that is half of them or more. */
#include "view/findings/culprit.h"

#define LEAST_BLOAT (16 * MIB)
#define LEAST_SAMPLES 16

void huge_bloat_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	const struct activity *activity = scene->activity;
	uint64_t samples = activity->counters[COUNTER_HUGE_SAMPLES];
	uint64_t zeros = MIN(activity->counters[COUNTER_HUGE_ZEROS], samples);
	int64_t collapsed = (int64_t)scene_total_account(scene).ledger[GROWTH_COLLAPSE];
	uint64_t huge = MIN(tally_total(&activity->faulted, FAULT_KIND_HUGE, FAULTED_BYTES),
			    series_peak_real(model_series(scene->context->model)));
	uint64_t unused = samples >= LEAST_SAMPLES && zeros >= samples / 2
				  ? (uint64_t)((double)huge * (double)zeros / (double)samples)
				  : 0;

	if (unused >= LEAST_BLOAT) {
		struct culprit culprit = culprit_in_tally(scene, &activity->faulted,
							  1U << FAULT_KIND_HUGE, FAULTED_BYTES);

		finding_add(inquiry,
			    (struct finding){ "huge_bloat", URGENCY_COSTLY, 0, culprit.stack,
					      unused, "pages", "page_regions", NULL },
			    "About %s of the %s in huge pages holds only zeros, by a sample: %s "
			    "touches a little, and gets a whole "
			    "huge page each time. Try MADV_NOHUGEPAGE there, or set transparent "
			    "huge pages to madvise.",
			    units_bytes(unused).text, units_bytes(huge).text,
			    culprit_name(scene, culprit.stack).text);
	} else if (collapsed >= (int64_t)LEAST_BLOAT) {
		struct culprit culprit =
			culprit_among_holders(inquiry, offsetof(struct peak_holder, grown_bytes));

		finding_add(inquiry,
			    (struct finding){ "huge_bloat", URGENCY_COSTLY, 0, culprit.stack,
					      collapsed, "growth", "growth_regions", NULL },
			    "Collapsing into huge pages added %s that was never touched, mostly in "
			    "memory from %s. Try "
			    "MADV_NOHUGEPAGE there, or lower khugepaged's max_ptes_none.",
			    units_bytes(collapsed).text, culprit_name(scene, culprit.stack).text);
	}
}
