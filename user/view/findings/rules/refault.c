/* Release and refault: 32 MiB or more came back in, and no less than the peak itself. */
#include "view/findings/culprit.h"

#define LEAST_REFAULTED (32 * MIB)

void refault_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	struct churn churn = scene_total_account(scene).churn;
	uint64_t bytes = churn.refaulted_pages * scene->page_size;

	if (bytes < MAX(LEAST_REFAULTED, series_peak_real(model_series(scene->context->model))))
		return;

	struct culprit releaser =
		culprit_in_tally(scene, &scene->activity->released, ANY_GROUP, RELEASED_REFAULTS);
	struct culprit toucher =
		culprit_in_tally(scene, &scene->activity->refaulted, ANY_GROUP, REFAULTED_PAGES);
	struct finding *finding = finding_add(
		inquiry,
		(struct finding){ "refault", URGENCY_COSTLY, .stack = releaser.stack,
				  .bytes = bytes, .view = "churn", .table = "release_stacks" },
		"%s was given back to the kernel and then faulted in again",
		units_bytes(bytes).text);

	if (churn.timed_ns)
		finding_append(finding, ", which cost about %s",
			       units_duration(churn.timed_ns + churn.release_ns).text);
	finding_append(finding, ". Most was released by %s",
		       culprit_name(scene, releaser.stack).text);
	if (toucher.stack)
		finding_append(finding, " and touched again by %s",
			       culprit_name(scene, toucher.stack).text);
	finding_append(finding, stack_has_frame(scene, releaser.stack, "free (libc.so")
					? ". Keep the buffer, or raise MALLOC_MMAP_THRESHOLD_ and "
					  "MALLOC_TRIM_THRESHOLD_."
					: ". Keep the memory for reuse.");
}
