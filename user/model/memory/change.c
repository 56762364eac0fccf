#include "model/memory/change.h"

bool change_is_listed(const struct change *change, uint64_t address, uint64_t length,
		      const char *name)
{
	const struct filter *filter = &change->books->options.filter;

	if (change->process->hidden)
		return false;
	return !change->books->filters ||
	       (filter_admits_task(filter, change->event, change->process->comm) &&
		filter_admits_file(filter, name) &&
		bounds_overlap(&filter->address, address, length));
}

void change_note_stall(const struct change *change, struct worst_stalls *worst, struct stall stall)
{
	const struct event *event = change->event;

	if (stall.latency_ns <= worst->threshold_ns ||
	    !bounds_admit(&change->books->options.filter.latency_ns, stall.latency_ns))
		return;
	stall.time_ns = event->time_ns;
	stall.number = change->books->events;
	stall.pid = event->pid;
	stall.tid = event->tid;
	stall.stack = event->stack;
	stall.comm = process_thread_name(change->process, event->tid);
	worst_stalls_add(worst, &stall);
}
