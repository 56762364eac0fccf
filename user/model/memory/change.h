/* An event about an address space, while it is being applied. */
#pragma once

#include "model/memory/books.h"

struct change {
	struct books *books;
	const struct event *event;
	struct process *process; /* the one that acted, which may be hidden */
	struct thread *thread;
	struct space *space;
	struct memory_account *account; /* of the space's owner */
	enum change_cause cause;        /* of a VMA or page event */
};

/* The event's own stack, or 0. */
static inline uint32_t change_stack(const struct change *change)
{
	uint32_t stack = change->event->stack;

	return stack_table_find(&change->books->stacks, stack) ? stack : 0;
}

static inline struct stack_sample change_sample(const struct change *change,
						struct recent_sample *recent)
{
	return sample_for(recent, change_stack(change), change->event->time_ns);
}

/* The call that caused a VMA or page event, or NULL. */
static inline struct latest_call *change_call(const struct change *change)
{
	return change->cause == CAUSE_CALL && change->thread->call.known ? &change->thread->call
									 : NULL;
}

/* Whether a fault or a call at @address in @name is one for the tables that the filter narrows. */
bool change_is_listed(const struct change *change, uint64_t address, uint64_t length,
		      const char *name);
/* Offers the event, which is listed, to @worst. */
void change_note_stall(const struct change *change, struct worst_stalls *worst, struct stall stall);

/* Whether any of the @length bytes at @address, or for a length of 0 the address, is in bounds. */
static inline bool bounds_overlap(const struct bounds *bounds, uint64_t address, uint64_t length)
{
	return bounds_admit(bounds, address) ||
	       (address < bounds->low && bounds->low - address < length);
}
