#include "model/memory/map/creators.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "event/names.h"

const char *agent_name(unsigned agent)
{
	static const char *const names[] = { "exec", "stack_growth", "lazy_free", "unseen",
					     "before_trace" };

	return agent < MAP_CALLS ? map_call_name(agent) : names[agent - MAP_CALLS];
}

static struct creator *insert(struct range_tree *creators, uint64_t from, uint64_t to,
			      const struct creation *creation)
{
	struct creator *creator = NEW(struct creator);

	*creator = (struct creator){ { .start = from, .end = to }, *creation };
	range_tree_insert(creators, &creator->range);
	return creator;
}

static void destroy(struct range_tree *creators, struct creator *creator)
{
	range_tree_remove(creators, &creator->range);
	free(creator);
}

void creators_clear(struct range_tree *creators, uint64_t start, uint64_t end)
{
	for (struct creator *at = range_tree_first(creators, start, end), *next; at; at = next) {
		uint64_t old_end = at->range.end;

		next = range_tree_next(&at->range, end);
		if (at->range.start < start) {
			at->range.end = start;
			if (old_end > end)
				insert(creators, end, old_end, &at->creation);
		} else if (old_end > end) {
			at->range.start = end;
		} else {
			destroy(creators, at);
		}
	}
}

static bool can_join(const struct creator *neighbour, const struct creation *creation)
{
	if (!neighbour)
		return false;

	const struct creation *other = &neighbour->creation;

	return other->stack == creation->stack && other->agent == creation->agent &&
	       other->length == creation->length && other->reserved == creation->reserved &&
	       other->thread_stack == creation->thread_stack &&
	       MAX(other->time_ns, creation->time_ns) - MIN(other->time_ns, creation->time_ns) <
		       NS_PER_SECOND;
}

void creators_set(struct range_tree *creators, uint64_t start, uint64_t end,
		  const struct creation *creation)
{
	if (start >= end)
		return;
	creators_clear(creators, start, end);

	struct creator *below = range_tree_first(creators, start - 1, start);
	struct creator *above = range_tree_first(creators, end, end + 1);
	struct creator *joined = can_join(below, creation)   ? below
				 : can_join(above, creation) ? above
							     : NULL;

	if (!joined) {
		insert(creators, start, end, creation);
		return;
	}
	joined->range.start = MIN(joined->range.start, start);
	joined->range.end = MAX(joined->range.end, end);
	joined->creation.estimated |= creation->estimated;
	joined->creation.time_ns = MIN(joined->creation.time_ns, creation->time_ns);
}

void creators_fill(struct range_tree *creators, uint64_t start, uint64_t end,
		   const struct creation *creation)
{
	while (start < end) {
		const struct creator *next = range_tree_first(creators, start, end);
		uint64_t resume = next ? next->range.end : end;

		creators_set(creators, start, next ? next->range.start : end, creation);
		start = resume;
	}
}

void creators_commit(struct range_tree *creators, uint64_t start, uint64_t end,
		     const struct creation *creation)
{
	creators_fill(creators, start, end, creation);
	for (const struct creator *at; (at = range_tree_first(creators, start, end));) {
		uint64_t part_end = MIN(at->range.end, end);
		struct creation committed = *creation;

		/* Without a stack of its own, the code that reserved it is the best answer. */
		committed.stack = creation->stack ? creation->stack : at->creation.stack;
		committed.thread_stack = at->creation.thread_stack;
		if (at->creation.reserved)
			creators_set(creators, start, part_end, &committed);
		start = part_end;
	}
}

void creators_copy(struct range_tree *creators, uint64_t target, const struct range_tree *from,
		   uint64_t start, uint64_t end)
{
	uint64_t distance = target - start;

	for (const struct creator *at; (at = range_tree_first(from, start, end));) {
		struct creation creation = at->creation;
		uint64_t first = MAX(at->range.start, start);

		start = MIN(at->range.end, end);
		creators_set(creators, first + distance, start + distance, &creation);
	}
}

static const uint8_t agents_of_makers[] = { [MADE_BY_EXEC] = AGENT_EXEC,
					    [MADE_BY_STACK_GROWTH] = AGENT_STACK_GROWTH,
					    [MADE_UNSEEN] = AGENT_UNSEEN };

struct creator_event creator_describe(const struct creator *creator)
{
	const struct creation *creation = &creator->creation;
	struct creator_event event = { .start = creator->range.start,
				       .end = creator->range.end,
				       .made_ns = creation->time_ns,
				       .length = creation->length,
				       .reserved = creation->reserved,
				       .thread_stack = creation->thread_stack,
				       .estimated = creation->estimated };

	if (creation->agent < MAP_CALLS)
		event.call = creation->agent;
	else
		while (event.maker < MADE_UNSEEN &&
		       agents_of_makers[event.maker] != creation->agent)
			event.maker++;
	return event;
}

void creators_restore(struct range_tree *creators, const struct creator_event *event,
		      uint32_t stack)
{
	const struct creation creation = {
		.time_ns = event->made_ns,
		.length = event->length,
		.stack = stack,
		.agent =
			event->maker == MADE_BY_CALL ? event->call : agents_of_makers[event->maker],
		.reserved = event->reserved,
		.thread_stack = event->thread_stack,
		.estimated = event->estimated,
	};

	if (event->start >= event->end)
		return;
	creators_clear(creators, event->start, event->end);
	insert(creators, event->start, event->end, &creation);
}

const struct creation *creators_at(const struct range_tree *creators, uint64_t address)
{
	const struct creator *creator = range_tree_first(creators, address, address + 1);

	return creator ? &creator->creation : NULL;
}

struct created_part creators_first_part(const struct range_tree *creators, uint64_t start,
					uint64_t end)
{
	static const struct creation before_trace = { .agent = AGENT_BEFORE_TRACE };
	const struct creator *next = start < end ? range_tree_first(creators, start, end) : NULL;

	if (next && next->range.start <= start)
		return (struct created_part){ start, MIN(next->range.end, end), &next->creation };
	return (struct created_part){ start, next ? next->range.start : end, &before_trace };
}
