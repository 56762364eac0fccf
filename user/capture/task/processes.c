#include "capture/task/processes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "capture/io/allocations.h"
#include "capture/io/calls.h"
#include "capture/io/missed.h"
#include "capture/memory/fault_events.h"
#include "capture/memory/heap.h"
#include "capture/ring/emit.h"
#include "capture/ring/losses.h"
#include "capture/ring/requests.h"
#include "capture/task/accounts.h"
#include "capture/task/placement.h"

static void forget_stacks(struct capture *capture, uint32_t pid)
{
	if (capture->stacks)
		stacks_forget_process(capture->stacks, pid);
}

static void end_process(struct capture *capture, struct traced_process *process,
			struct exit_event exit)
{
	missed_send(capture);
	heap_end_program(capture, process);
	placement_end(capture, process);
	allocations_finish_process(capture, process->pid);
	capture_emit(capture,
		     &(struct event){ .type = EVENT_EXIT, .pid = process->pid, .exit = exit });
	forget_stacks(capture, process->pid);
	capture->target_count -= !process->hidden;
	free(id_map_remove(&capture->processes, process->pid));
}

static void send_exec(struct capture *capture, struct traced_process *process, uint64_t mm,
		      const char *comm, uint64_t past_high_water)
{
	accounts_note_exec(process, past_high_water);
	process->mm = mm;
	process->title_hash = 0;
	process->cleared_ns = MAX(capture->now_ns, 1); /* no page of the new program is older */
	heap_end_program(capture, process);
	forget_stacks(capture, process->pid);
	capture_emit(capture, &(struct event){ .type = EVENT_EXEC,
					       .pid = process->pid,
					       .tid = process->pid,
					       .exec = { comm } });
}

static uint32_t find_sharer(const struct capture *capture, const struct process_record *record)
{
	size_t position = 0;

	if (record->sharing != SHARING_UNKNOWN)
		return record->sharing == SHARES_WITH_PARENT ? record->parent_pid : 0;
	for (const struct traced_process *other;
	     (other = id_map_next(&capture->processes, &position));)
		if (record->mm && other->mm == record->mm)
			return other->pid;
	return 0;
}

static struct traced_process *begin_process(struct capture *capture,
					    const struct process_record *record)
{
	struct traced_process *process = NEW(struct traced_process);
	struct event event = {
		.type = EVENT_PROCESS,
		.pid = record->header.pid,
		.process = { record->origin, record->parent_pid, find_sharer(capture, record),
			     record->hidden, record->comm },
	};

	*process = (struct traced_process){
		.pid = record->header.pid,
		.parent_pid = record->parent_pid,
		.kernel_tgid = record->kernel_tgid,
		.inner_pid = record->inner_pid,
		.hidden = record->hidden,
		.start_time = record->start_time,
		.mm = record->mm,
	};
	accounts_open(process, record);
	id_map_put(&capture->processes, process->pid, process);
	capture->target_count += !process->hidden;
	capture_emit(capture, &event);
	if (!process->hidden)
		placement_send(capture, process,
			       record->origin == PROCESS_FORKED
				       ? processes_find(capture, record->parent_pid)
				       : NULL);
	return process;
}

/* After a loss every process is announced again, which brings out the forks and execs missed. */
void decode_process(struct capture *capture, const struct record *header)
{
	const struct process_record *record = (const void *)header;
	struct traced_process *known = processes_find(capture, header->pid);

	if (known && known->start_time == record->start_time) {
		if (known->mm != record->mm && !known->hidden)
			send_exec(capture, known, record->mm, record->comm,
				  record->before.high_water.past);
		return;
	}
	if (known)
		end_process(capture, known, (struct exit_event){ 0 });
	begin_process(capture, record);
}

void decode_exec(struct capture *capture, const struct record *header)
{
	const struct exec_record *record = (const void *)header;
	struct traced_process *process = processes_find(capture, header->pid);
	struct error ignored; /* the totals stay exact without the events */

	if (!process)
		return;
	send_exec(capture, process, record->mm, record->comm, record->past_high_water);
	if (capture->probes.sources & SOURCE_FILES)
		calls_send_closed_by_exec(capture, record);
	if (record->dropped_perf_events && capture->probes.sources & SOURCE_FAULTS)
		fault_events_cover_every_cpu(capture->fault_events, &capture->probes, &ignored);
}

void decode_exit(struct capture *capture, const struct record *header)
{
	const struct exit_record *record = (const void *)header;
	struct traced_process *process = processes_find(capture, header->pid);

	if (!process) { /* its whole life fell in a loss, but its totals can still count */
		struct process_record birth = { .header = *header,
						.origin = PROCESS_FORKED,
						.hidden = record->hidden };

		memcpy(birth.comm, record->comm, sizeof(birth.comm));
		process = begin_process(capture, &birth);
	}
	accounts_send(capture, process, &record->totals);
	end_process(capture, process,
		    (struct exit_event){ record->status, record->oom_killed, record->moved_away });
}

void decode_thread(struct capture *capture, const struct record *header)
{
	struct event event;

	event_from_record(&event, EVENT_THREAD, header);
	event.thread.comm = ((const struct thread_record *)header)->comm;
	capture_emit(capture, &event);
}

void decode_thread_exit(struct capture *capture, const struct record *header)
{
	const struct thread_exit_record *record = (const void *)header;
	struct traced_process *process = processes_find(capture, header->pid);
	struct event event;

	if (process) {
		process->accounts.departed_read += record->call_read;
		process->accounts.departed_write += record->call_write;
	}
	allocations_finish_thread(capture, header->tid);
	id_map_remove(&capture->sampled_stacks, header->tid);
	event_from_record(&event, EVENT_THREAD_EXIT, header);
	capture_emit(capture, &event);
}

void decode_counts(struct capture *capture, const struct record *header)
{
	const struct counts_record *record = (const void *)header;
	struct traced_process *process = processes_find(capture, header->pid);
	struct kernel_counts counts = {
		.pid = header->pid,
		.live_tid = header->tid,
		.settled = record->settled,
		.vmas = record->map_count,
		.vm_bytes = record->total_pages << capture->page_shift,
		.faults = record->totals.faults.minor + record->totals.faults.major,
		.unflushed_rss_bytes =
			record->totals.unflushed_rss_pages * (1 << capture->page_shift),
	};

	if (!process)
		return;
	accounts_send(capture, process, &record->totals);
	capture->options.on_counts(capture->options.sink.context, &counts);
}

/* Finds the forks, execs and exits that were lost, if any were. */
static void recover_lost(struct capture *capture)
{
	ARRAY(struct exit_record) exits = { 0 };
	struct exit_record exit;

	if (!capture->losses->tasks_in_doubt)
		return;
	while (bpf_map_lookup_and_delete_elem(capture->probes.parked_exits, NULL, &exit) == 0)
		ARRAY_PUSH(&exits, exit);
	/* An exit must come after whatever its process did get into the ring. */
	capture_drain_ring(capture);
	ARRAY_FOR_EACH(parked, &exits)
		decode_exit(capture, &parked->header);
	ARRAY_FREE(&exits);
	capture->losses->tasks_in_doubt = false;
	if (request_run(capture, EVERY_TASK,
			&(struct audit_request){ .type = REQUEST_ROLL_CALL }) == STATUS_MORE)
		capture->losses->tasks_in_doubt = true;
}

void processes_catch_up(struct capture *capture)
{
	capture_drain_ring(capture);
	missed_send(capture);
	recover_lost(capture);
}

static bool has_exited(uint32_t pid)
{
	AUTO_CLOSE int handle = (int)syscall(SYS_pidfd_open, pid, 0);

	return handle < 0 ? errno == ESRCH : poll(&(struct pollfd){ handle, POLLIN, 0 }, 1, 0) > 0;
}

void processes_check_alive(struct capture *capture, uint32_t pid)
{
	if (!has_exited(pid))
		return;
	processes_catch_up(capture);

	struct traced_process *process = processes_find(capture, pid);

	if (process)
		end_process(capture, process, (struct exit_event){ 0 });
}
