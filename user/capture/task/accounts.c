#include "capture/task/accounts.h"

#include "base/macros.h"
#include "capture/memory/heap.h"
#include "capture/ring/emit.h"
#include "host/cgroup_files.h"

void accounts_open(struct traced_process *process, const struct process_record *record)
{
	process->accounts =
		(struct accounts){ .before = record->before,
				   .borrows_space = record->sharing == SHARES_WITH_PARENT,
				   .high_water_floor = record->before.high_water.present };
}

/* The kernel credits the child of a vfork() with its parent's peak, which would hide its own. */
void accounts_note_exec(struct traced_process *process, uint64_t past_high_water)
{
	struct accounts *accounts = &process->accounts;

	if (accounts->borrows_space) {
		accounts->borrows_space = false;
		accounts->before.high_water.past = past_high_water;
		accounts->high_water_floor = 0;
	} else if (past_high_water == accounts->before.high_water.past) {
		/* The peak of the program that has just ended is somewhere below that. */
		accounts->high_water_floor = MAX(accounts->high_water_floor, past_high_water);
	}
}

/* The first event is sent even for 0, which says that the counter is known. */
static void send_counter(struct capture *capture, uint32_t pid, enum counter counter,
			 uint64_t total, uint64_t *sent)
{
	if (total <= *sent && capture->known_counters & 1U << counter)
		return;
	capture->known_counters |= 1U << counter;
	capture_emit(capture,
		     &(struct event){ .type = EVENT_COUNTER,
				      .pid = pid,
				      .counter = { counter, saturating_subtract(total, *sent) } });
	*sent = MAX(*sent, total);
}

/* Totals can include a fault whose own event is yet to come, so new ones are sent twice. */
static void send_faults(struct capture *capture, struct traced_process *process,
			struct fault_counts kernel)
{
	struct accounts *accounts = &process->accounts;
	struct fault_counts since = { kernel.minor - accounts->before.faults.minor,
				      kernel.major - accounts->before.faults.major };
	bool changed = since.minor != accounts->faults_sent.minor ||
		       since.major != accounts->faults_sent.major;

	if (!changed && !accounts->faults_were_changing)
		return;
	accounts->faults_were_changing = changed;
	accounts->faults_sent = since;
	capture_emit(capture, &(struct event){ .type = EVENT_FAULT_TOTALS,
					       .pid = process->pid,
					       .fault_totals = { since.minor, since.major } });
}

/* The kernel keeps the bytes of past threads and of children in one sum, so neither bound is exact.
 */
static void send_io(struct capture *capture, struct traced_process *process,
		    const struct io_counts *now)
{
	struct accounts *accounts = &process->accounts;
	const struct io_counts *before = &accounts->before.io;
	uint64_t past_read = MIN(now->past_read - before->past_read, accounts->departed_read);
	uint64_t past_write = MIN(now->past_write - before->past_write, accounts->departed_write);
	const uint64_t totals[] = {
		[COUNTER_DISK_READ] = saturating_subtract(now->disk_read, before->disk_read),
		[COUNTER_DISK_WRITE] = saturating_subtract(now->disk_write, before->disk_write),
		[COUNTER_CALL_READ] =
			saturating_subtract(now->call_read + past_read, before->call_read),
		[COUNTER_CALL_WRITE] =
			saturating_subtract(now->call_write + past_write, before->call_write),
	};

	for (enum counter counter = 0; counter < ARRAY_SIZE(totals); counter++)
		send_counter(capture, process->pid, counter, totals[counter],
			     &accounts->sent[counter]);
}

/* Returns 0 if it is unknown. */
static uint64_t own_high_water(const struct accounts *accounts, struct high_water marks)
{
	uint64_t own_past = marks.past > accounts->before.high_water.past ? marks.past : 0;
	uint64_t pages = MAX(marks.present, own_past);

	return pages ? MAX(pages, accounts->high_water_floor) : 0;
}

static void send_high_water(struct capture *capture, struct traced_process *process, uint64_t pages)
{
	struct accounts *accounts = &process->accounts;
	struct high_water_event mark = { pages << capture->page_shift,
					 pages > accounts->high_water_floor };

	accounts->high_water_floor = MAX(accounts->high_water_floor, pages);
	if (pages && capture->probes.sources & SOURCE_MAPPINGS &&
	    (mark.reached_now || accounts->faults_were_changing))
		capture_emit(capture, &(struct event){ .type = EVENT_HIGH_WATER,
						       .pid = process->pid,
						       .high_water = mark });
}

void accounts_send(struct capture *capture, struct traced_process *process,
		   const struct process_totals *totals)
{
	if (!totals->known)
		return;
	send_faults(capture, process, totals->faults);
	if (process->hidden)
		return;
	send_high_water(capture, process, own_high_water(&process->accounts, totals->high_water));
	if (totals->has_io)
		send_io(capture, process, &totals->io);
}

void accounts_poll(struct capture *capture)
{
	uint64_t *sent = capture->counters_sent;
	uint64_t read, written;

	if (capture->probes.sources & SOURCE_BLOCK)
		send_counter(capture, 0, COUNTER_DIRTIED, capture->probes.shared->dirtied_bytes,
			     &sent[COUNTER_DIRTIED]);
	if (capture->probes.sources & SOURCE_HEAP)
		send_counter(capture, 0, COUNTER_HEAP_CALLS, heap_count_calls(capture),
			     &sent[COUNTER_HEAP_CALLS]);
	if (capture->probes.shared->huge_samples) {
		send_counter(capture, 0, COUNTER_HUGE_ZEROS, capture->probes.shared->huge_zeros,
			     &sent[COUNTER_HUGE_ZEROS]);
		send_counter(capture, 0, COUNTER_HUGE_SAMPLES, capture->probes.shared->huge_samples,
			     &sent[COUNTER_HUGE_SAMPLES]);
	}
	if (capture->cgroup < 0 || !cgroup_read_io(capture->cgroup, &read, &written))
		return;
	if (!(capture->known_counters & 1U << COUNTER_CGROUP_READ)) {
		sent[COUNTER_CGROUP_READ] = read;
		sent[COUNTER_CGROUP_WRITE] = written;
	}
	send_counter(capture, 0, COUNTER_CGROUP_READ, read, &sent[COUNTER_CGROUP_READ]);
	send_counter(capture, 0, COUNTER_CGROUP_WRITE, written, &sent[COUNTER_CGROUP_WRITE]);
}
