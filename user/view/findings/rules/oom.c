/* The OOM killer ended a target. The latest victim is named. */
#include "base/cleanup.h"
#include "view/common/oom_text.h"
#include "view/findings/explanation.h"

void oom_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	const struct process *victim = NULL;

	SCENE_FOR_EACH_PROCESS(process, scene)
		if (process->oom_killed && (!victim || process->exit_ns > victim->exit_ns))
			victim = process;
	if (!victim)
		return;

	uint64_t resident = victim->last.sizes.rss_bytes;
	AUTO_FREE char *why = oom_text(scene, victim);
	bool is_bystander = oom_is_bystander(victim);
	struct culprit culprit =
		culprit_among_holders(inquiry, offsetof(struct peak_holder, real_bytes));
	struct finding *finding = finding_add(
		inquiry,
		(struct finding){ "oom", URGENCY_FATAL, victim->pid, .bytes = resident,
				  .view = "oom", .table = is_bystander ? NULL : "oom_growth" },
		"The OOM killer ended %s after %s", culprit_process(scene, victim->pid).text,
		units_duration(victim->exit_ns).text);

	if (scene->has_pages)
		finding_append(finding, ", with %s resident", units_bytes(resident).text);
	if (scene->processes->oom_kills > 1)
		finding_append(finding, "; it ended %s targets in all",
			       units_count(scene->processes->oom_kills).text);
	finding_append(finding, ".");
	if (!is_bystander && culprit.holder && culprit.holder->pid == victim->pid) {
		culprit.amount = MIN(culprit.amount, resident);
		explain_memory(inquiry, finding, culprit);
	}
	finding_append(finding, "%s", why);
}
