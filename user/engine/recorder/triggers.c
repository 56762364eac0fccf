#include "engine/recorder/triggers.h"

#include "base/cleanup.h"
#include "base/units.h"
#include "model/parts.h"

/* A process must fall this part of the threshold below it before it can trigger again. */
#define HYSTERESIS_PART 10
#define NAMED_REASONS 4

void triggers_clear(struct triggers *triggers)
{
	id_map_clear(&triggers->above, NULL);
}

void triggers_fire(struct triggers *triggers, const char *reason)
{
	if (triggers->fired++ < NAMED_REASONS)
		error_set(&triggers->reason, "%s%s%s", triggers->reason.message,
			  *triggers->reason.message ? "; " : "", reason);
}

char *triggers_take(struct triggers *triggers)
{
	char *text = triggers->fired > NAMED_REASONS
			     ? xasprintf("%s; and %u more", triggers->reason.message,
					 triggers->fired - NAMED_REASONS)
			     : xstrdup(triggers->reason.message);

	triggers->fired = 0;
	triggers->reason.message[0] = '\0';
	return text;
}

static void fire_for(struct triggers *triggers, const struct process *process, const char *what)
{
	AUTO_FREE char *reason = xasprintf("%u (%s) %s", process->pid, process->comm, what);

	triggers_fire(triggers, reason);
}

static void check_rss(struct triggers *triggers, const struct process_table *processes)
{
	uint64_t threshold = triggers->rss_bytes;

	if (processes->commons.usage.all.rss_bytes < threshold && !triggers->above.count)
		return;

	const struct process *actor = process_table_find(processes, triggers->last_pid);
	const struct process *owner = actor && actor->space ? actor->space->owner : NULL;

	if (!owner)
		return;

	uint64_t resident = owner->space->usage.all.rss_bytes;

	if (resident < threshold - threshold / HYSTERESIS_PART) {
		id_map_remove(&triggers->above, owner->pid);
	} else if (resident >= threshold && !id_map_put(&triggers->above, owner->pid, triggers)) {
		AUTO_FREE char *what =
			xasprintf("reached an RSS of %s", units_bytes(threshold).text);

		fire_for(triggers, owner, what);
	}
}

void triggers_watch(struct triggers *triggers, const struct event *event)
{
	const struct process_table *processes = model_processes(triggers->model);

	if (triggers->rss_bytes)
		check_rss(triggers, processes);
	triggers->last_pid = event->pid;
	if (event->type != EVENT_EXIT)
		return;

	const struct process *process = process_table_find(processes, event->pid);

	id_map_remove(&triggers->above, event->pid);
	if (event->exit.oom_killed && process && !process->hidden)
		fire_for(triggers, process, "was killed for lack of memory");
}
