#include "view/common/oom_text.h"

#include "base/error.h"
#include "view/common/shortage.h"

#define APPEND(text, format, ...) error_set(text, "%s" format, (text)->message, __VA_ARGS__)
#define NOTABLE_PART 4

bool oom_is_bystander(const struct process *victim)
{
	return victim->oom_cause &&
	       victim->last.sizes.rss_bytes < victim->oom_cause->event.limit_bytes / 2;
}

static void say_what_filled(struct error *text, const struct scene *scene,
			    const struct process *victim)
{
	const struct oom_event *cause = &victim->oom_cause->event;
	const struct cgroup_file_event *file = shortage_largest_file(
		cgroup_table_find(model_cgroups(scene->context->model), victim->cgroup_key), true);

	if (cause->shared_bytes > cause->limit_bytes / NOTABLE_PART) {
		APPEND(text, " %s of the cgroup was shared memory or tmpfs",
		       units_bytes(cause->shared_bytes).text);
		if (file)
			APPEND(text, ", with %s in %s",
			       units_bytes(MIN(file->bytes, cause->shared_bytes)).text, file->name);
		APPEND(text, "%s", ".");
	}
	if (cause->kernel_bytes > cause->limit_bytes / NOTABLE_PART)
		APPEND(text, " %s of the cgroup was the kernel's own memory.",
		       units_bytes(cause->kernel_bytes).text);
	if (oom_is_bystander(victim))
		APPEND(text, " %s was only the largest process there.", victim->comm);
}

char *oom_text(const struct scene *scene, const struct process *victim)
{
	const struct oom_event *cause = victim->oom_cause ? &victim->oom_cause->event : NULL;
	struct error text = { "" };

	if (!cause)
		return xstrdup("");
	if (cause->asker_pid == victim->pid)
		APPEND(&text, " %s", "It");
	else if (cause->asker_pid)
		APPEND(&text, " %s (%u)", cause->asker_comm, cause->asker_pid);
	else
		APPEND(&text, " %s", cause->asker_comm);
	if (!*cause->cgroup || !cause->limit_bytes)
		return xasprintf("%s asked for memory when the machine had none.", text.message);
	APPEND(&text, " hit the %s limit of cgroup %s.", units_bytes(cause->limit_bytes).text,
	       cause->cgroup);
	say_what_filled(&text, scene, victim);
	return xstrdup(text.message);
}
