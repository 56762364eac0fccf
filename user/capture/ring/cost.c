#include "capture/ring/cost.h"

#include <unistd.h>

#include "capture/ring/emit.h"
#include "host/machine.h"
#include "host/procfs.h"

/* What making one record adds to a target's time, as scripts/bench measures it. */
static const uint64_t typical_ns[RECORD_TYPES] = {
	[RECORD_STACK] = 1000, [RECORD_MAP_CALL] = 500,  [RECORD_VMAS] = 400,
	[RECORD_PAGES] = 600,  [RECORD_FAULT] = 400,     [RECORD_IO_CALL] = 300,
	[RECORD_BLOCK] = 1500, [RECORD_FUNCTION] = 6000,
};

void cost_send(struct capture *capture)
{
	struct cost_event *sent = &capture->cost_sent;
	struct cost_event total = { .cpu_ns = host_clock(CLOCK_PROCESS_CPUTIME_ID) };
	struct proc_status own;

	for (enum record_type type = 0; type < RECORD_TYPES; type++)
		total.added_ns += capture->records_by_targets[type] * typical_ns[type];
	total.added_ns += capture->counters_sent[COUNTER_HEAP_CALLS] * HEAP_CALL_NS;
	/* Not getrusage(), whose peak may be that of the program that started vmbpf. */
	procfs_read_status(getpid(), &own);
	capture_emit(capture, &(struct event){ .type = EVENT_COST,
					       .cost = { total.cpu_ns - sent->cpu_ns,
							 total.added_ns - sent->added_ns,
							 own.peak_bytes } });
	*sent = total;
}
