/* One stack holds 256 MiB or more, nearly all of what it mapped, and got it a base page at a time.
 */
#include "view/findings/culprit.h"

#define LEAST_HELD (256 * MIB)
#define HUGE_BYTES (2 * MIB)

void huge_gain_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	const struct peak_holder *holder = inquiry->holders.items;
	uint64_t faults =
		tally_total(&scene->activity->faulted, FAULT_KIND_FIRST_TOUCH, FAULTED_COUNT);

	if (!inquiry->holders.count || finding_of_kind(inquiry, "cold") || !holder->stack ||
	    holder->is_file || holder->real_bytes < LEAST_HELD ||
	    holder->resident_bytes < holder->mapped_bytes - holder->mapped_bytes / 10 ||
	    faults < holder->real_bytes / scene->page_size / 2)
		return;
	finding_add(inquiry,
		    (struct finding){ "huge_gain", URGENCY_HINT, holder->pid, holder->stack,
				      holder->real_bytes, "pages", NULL, NULL },
		    "The %s from %s is densely used, in small pages. With MADV_HUGEPAGE it could "
		    "take about %s faults "
		    "and TLB entries in place of %s.",
		    units_bytes(holder->real_bytes).text, culprit_name(scene, holder->stack).text,
		    units_count(holder->real_bytes / HUGE_BYTES).text,
		    units_count(holder->real_bytes / scene->page_size).text);
}
