/* Writes after a fork copied 16 MiB or more that another target still had. */
#include "view/findings/culprit.h"

#define LEAST_COPIED (16 * MIB)

void copy_on_write_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	uint64_t bytes = scene_total_account(scene).copied_bytes;
	const struct process *writer = NULL;

	/* A shell that starts many commands copies a few pages for each. */
	SCENE_FOR_EACH_PROCESS(process, scene)
		if (!writer || process->account.copied_bytes > writer->account.copied_bytes)
			writer = process;
	if (bytes < LEAST_COPIED || !writer || bytes / scene->processes->joined < MIB)
		return;

	struct culprit culprit = culprit_in_tally(scene, &scene->activity->faulted,
						  1U << FAULT_KIND_COPY_ON_WRITE, FAULTED_COUNT);

	finding_add(inquiry,
		    (struct finding){ "copy_on_write", URGENCY_COSTLY, writer->pid, culprit.stack,
				      bytes, "growth", "fault_stacks", NULL },
		    "Writes after a fork copied %s of shared pages, which takes memory but shows "
		    "in no RSS. Most were by "
		    "%s, and %s copied the most.",
		    units_bytes(bytes).text, culprit_name(scene, culprit.stack).text,
		    culprit_process(scene, writer->pid).text);
}
