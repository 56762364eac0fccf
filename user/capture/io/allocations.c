#include "capture/io/allocations.h"

#include "capture/ring/emit.h"

/* Returns the thread's pid, or 0 if it has no counts. */
static uint32_t send_thread(struct capture *capture, uint32_t tid)
{
	struct allocation_total now;

	if (!(capture->probes.sources & SOURCE_ALLOCATIONS) ||
	    !probe_map_get(&capture->probes.allocations, &tid, &now))
		return 0;

	struct allocation_total *sent = id_map_get(&capture->allocations, tid);

	if (!sent)
		id_map_put(&capture->allocations, tid, sent = NEW(struct allocation_total));

	struct allocations_event change = { now.allocated_pages - sent->allocated_pages,
					    now.freed_pages - sent->freed_pages };

	*sent = now;
	if (change.allocated_pages || change.freed_pages)
		capture_emit(capture, &(struct event){ .type = EVENT_ALLOCATIONS,
						       .pid = now.pid,
						       .tid = tid,
						       .allocations = change });
	return now.pid;
}

void allocations_finish_thread(struct capture *capture, uint32_t tid)
{
	if (!send_thread(capture, tid))
		return;
	probe_map_delete(&capture->probes.allocations, &tid);
	free(id_map_remove(&capture->allocations, tid));
}

/* Finishes the threads of @ending_pid or, if that is 0, sends every thread's news. */
static void visit_threads(struct capture *capture, uint32_t ending_pid)
{
	ARRAY(uint32_t) finished = { 0 };
	uint32_t tid;

	if (!(capture->probes.sources & SOURCE_ALLOCATIONS))
		return;
	for (const void *previous = NULL;
	     probe_map_next_key(&capture->probes.allocations, previous, &tid); previous = &tid) {
		struct allocation_total total;

		/* A process that is not known yet has its first record further on in the ring. */
		if (!probe_map_get(&capture->probes.allocations, &tid, &total) ||
		    !processes_find(capture, total.pid))
			continue;
		if (total.pid == ending_pid)
			ARRAY_PUSH(&finished, tid);
		else if (!ending_pid)
			send_thread(capture, tid);
	}
	ARRAY_FOR_EACH(thread, &finished)
		allocations_finish_thread(capture, *thread);
	ARRAY_FREE(&finished);
}

void allocations_finish_process(struct capture *capture, uint32_t pid)
{
	visit_threads(capture, pid);
}

void allocations_send_all(struct capture *capture)
{
	visit_threads(capture, 0);
}
