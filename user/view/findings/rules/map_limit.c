/* A process has had half of the mappings that vm.max_map_count allows, or has gained 10,000. */
#include "view/findings/culprit.h"

#define NOTABLE_GAIN 10000

static uint64_t failures_at_limit(const struct scene *scene)
{
	uint64_t count = 0;

	ID_MAP_FOR_EACH(const struct tally_row, row, &scene->activity->failed.rows)
		if ((union failure_group){ .group = row->group }.failure.hint == HINT_MAP_COUNT)
			count += row->values.of[FAILED_COUNT];
	return count;
}

void map_limit_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	uint64_t limit = scene->trace->start.max_map_count;
	const struct process *fullest = NULL;

	SCENE_FOR_EACH_PROCESS(process, scene)
		if (!fullest ||
		    process_footprint(process).peak_vmas > process_footprint(fullest).peak_vmas)
			fullest = process;
	if (!limit || !fullest)
		return;

	uint64_t vmas = process_footprint(fullest).peak_vmas;
	uint64_t failures = failures_at_limit(scene);
	struct culprit culprit =
		culprit_in_tally(scene, &scene->activity->reshaped, ANY_GROUP, RESHAPED_ADDED);

	if (vmas < limit / 2 && MIN(vmas, culprit.amount) < NOTABLE_GAIN)
		return;

	struct finding *finding = finding_add(
		inquiry,
		(struct finding){ "map_limit", failures ? URGENCY_FATAL : URGENCY_GROWING,
				  fullest->pid, culprit.stack, 0, "limits", "vma_stacks", NULL },
		"%s reached %s mappings, %s of the %s that vm.max_map_count allows",
		culprit_process(scene, fullest->pid).text, units_count(vmas).text,
		share_text(vmas, limit).text, units_count(limit).text);

	if (failures)
		finding_append(finding, ", and %s call%s failed for that",
			       units_count(failures).text, plural(failures));
	if (culprit.stack)
		finding_append(finding, ". Most were added by %s",
			       culprit_name(scene, culprit.stack).text);
	finding_append(finding, ".");
}
