#include "view/common/damage.h"

#include <stdio.h>

#include "event/names.h"

bool damage_is_imported(const struct trace_info *trace)
{
	return !trace->start.version || !trace->start.version[0];
}

static const char *cause_of_loss(const struct trace_info *trace, const struct damage *damage)
{
	if (damage_is_imported(trace))
		return "ftrace's buffer was full, so a larger buffer_size_kb helps";
	return damage_lost_by(damage, LOSS_RING_FULL)
		       ? "the ring was full, so a larger --buffer helps"
		       : "the kernel was too busy to run a probe";
}

void damage_note(struct table *table, const struct trace_info *trace, const struct damage *damage,
		 const char *when)
{
	uint64_t lost = damage_lost(damage) - damage->unreadable;
	char kinds[LOSS_KINDS * 48] = "";

	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
		size_t used = strlen(kinds);

		if (damage_lost_of_kind(damage, kind))
			snprintf(kinds + used, sizeof(kinds) - used, "%s%s %s", used ? ", " : "",
				 loss_kind_name(kind),
				 units_count(damage_lost_of_kind(damage, kind)).text);
	}
	if (lost)
		table_add_note(table, "Lost %s event%s %s (%s): %s.", units_count(lost).text,
			       plural(lost), when, kinds, cause_of_loss(trace, damage));
	if (damage->unreadable)
		table_add_note(table,
			       "Lost %s event%s %s to damage in the log; any later figure may be "
			       "wrong.",
			       units_count(damage->unreadable).text, plural(damage->unreadable),
			       when);
	if (damage->resyncs)
		table_add_note(table, "Read the map again from the kernel %s time%s %s.",
			       units_count(damage->resyncs).text, plural(damage->resyncs), when);
}
