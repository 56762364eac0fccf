#include "capture/calls/followers.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "capture/ring/emit.h"
#include "capture/ring/requests.h"
#include "capture/task/processes.h"
#include "host/machine.h"
#include "host/procfs.h"

#define POLL_US 100
#define MAX_POLLS 2000

struct probed_process *followers_get(struct probing *probing, uint32_t pid)
{
	struct probed_process *process = id_map_get(&probing->processes, pid);

	if (!process) {
		id_map_put(&probing->processes, pid, process = NEW(struct probed_process));
		*process = (struct probed_process){ .pid = pid, .needs_survey = true };
	}
	return process;
}

void followers_note_change(struct capture *capture, const struct code_record *record)
{
	struct probing *probing = capture->probing;
	struct probed_process *process = followers_get(probing, record->header.pid);

	if (record->change == CODE_EXECUTED_BY_THREAD) {
		placer_release(&probing->placer, process);
		heap_placer_release(&probing->placer, process);
	}
	if (record->change == CODE_EXECUTED) {
		process->allocator = process->announced_allocator = NULL;
		id_map_clear(&process->mapped, NULL);
		copies_forget(&process->probed, &probing->programs, process->pid);
	}
	process->may_have_copies |= record->change == CODE_REPLACED;
	if (record->change != CODE_MAPPED && record->change != CODE_REPLACED)
		memset(process->has_hit, 0, sizeof(process->has_hit));
	if (record->held)
		process->held_thread = record->header.tid;
	process->has_new_code |= !record->held;
	process->needs_survey = true;
}

/* At the first probe that it must step over, the kernel maps a page, with no call to tell of it. */
void followers_note_call(struct capture *capture, const struct function_record *record)
{
	struct probed_process *process =
		id_map_get(&capture->probing->processes, record->header.pid);

	if (!process || !record->stack_pointer || process->has_hit[record->is_exit])
		return;
	process->has_hit[record->is_exit] = true;
	capture->doubts |= DOUBT_VMAS | DOUBT_PAGES;
}

/* The signal can still be on its way, and one that came after the SIGCONT would never be undone. */
static void await_stop(const struct probed_process *process)
{
	char line[128];

	for (int polls = 0; polls < MAX_POLLS; polls++) {
		host_read_line(line, sizeof(line), "/proc/%u/task/%u/stat", process->pid,
			       process->held_thread);

		const char *name_end = strrchr(line, ')');

		if (!name_end || strchr("TtZX", name_end[2]))
			return;
		usleep(POLL_US);
	}
}

static void let_go(struct probed_process *process)
{
	if (!process->held_thread)
		return;
	await_stop(process);
	kill((pid_t)process->pid, SIGCONT);
	process->held_thread = 0;
}

static void mention_lost_main_thread(struct capture *capture, uint32_t pid)
{
	struct probing *probing = capture->probing;

	if (!probing->programs.has_multi_links || *probing->headless.message)
		return;

	uint32_t thread = procfs_live_thread(pid);

	if (!thread || thread == pid)
		return;
	error_set(&probing->headless,
		  "the main thread of process %u has exited, so it gets no more probes; "
		  "name it with -p in a new trace",
		  pid);
	capture->options.warn(probing->headless.message);
}

int followers_place(struct capture *capture, struct probed_process *process, struct error *error)
{
	struct probing *probing = capture->probing;

	mention_lost_main_thread(capture, process->pid);
	copies_begin_survey(&process->probed);
	if (probing->watches_heaps &&
	    heap_placer_survey(&probing->heaps, capture, &probing->placer, process, error))
		return -1;
	return probing->for_user_code ? placer_survey(&probing->placer, process, error) : 0;
}

static void survey(struct capture *capture, struct probed_process *process)
{
	struct probing *probing = capture->probing;
	struct error error;
	int placed = followers_place(capture, process, &error);

	if (placed < 0 && !*probing->failure.message) {
		probing->failure = error;
		capture->options.warn(error.message);
	}
	if (process->may_have_copies &&
	    !copies_mend(&process->probed, process->pid, &probing->moved))
		capture->options.warn(probing->moved.message);
	/* With no file known, it had gone before it could be looked at. */
	probing->late_count += process->has_new_code && (placed > 0 || !process->mapped.count);
	process->needs_survey = process->has_new_code = process->may_have_copies = false;
}

static bool has_left(const struct capture *capture, const struct probed_process *process)
{
	const struct traced_process *traced = processes_find(capture, process->pid);

	return !traced || traced->hidden ||
	       (process->start_time && process->start_time != traced->start_time);
}

static void forget(struct probing *probing, struct probed_process *process)
{
	let_go(process);
	placer_release(&probing->placer, process);
	heap_placer_release(&probing->placer, process);
	free(process);
}

static void forget_leavers(struct capture *capture)
{
	struct probing *probing = capture->probing;
	ARRAY(uint32_t) leavers = { 0 };
	size_t position = 0;

	for (struct probed_process *process;
	     (process = id_map_next(&probing->processes, &position));)
		if (has_left(capture, process)) {
			probing->late_count += process->has_new_code;
			ARRAY_PUSH(&leavers, process->pid);
		}
	ARRAY_FOR_EACH(pid, &leavers)
		forget(probing, id_map_remove(&probing->processes, *pid));
	ARRAY_FREE(&leavers);
}

/* What they touched while their probes were being placed is still in the ring, and comes first. */
static void announce_running_heaps(struct capture *capture)
{
	bool any = false;

	ID_MAP_FOR_EACH(struct probed_process, process, &capture->probing->processes)
		any |= process->allocator != process->announced_allocator;
	if (!any)
		return;
	capture_drain_ring(capture);
	ID_MAP_FOR_EACH(struct probed_process, process, &capture->probing->processes)
		if (!has_left(capture, process))
			heap_placer_announce(capture, process);
}

void followers_keep_up(struct capture *capture)
{
	struct probing *probing = capture->probing;
	uint32_t lost =
		__atomic_load_n(&probing->programs.switches->lost_notices, __ATOMIC_RELAXED);
	bool any_rewritten = inventory_find_rewritten(&probing->placer.inventory);
	size_t position = 0;

	forget_leavers(capture);
	for (const struct traced_process *traced;
	     (traced = id_map_next(&capture->processes, &position));) {
		if (traced->hidden)
			continue;

		struct probed_process *process = followers_get(probing, traced->pid);

		process->start_time = traced->start_time;
		if (any_rewritten)
			placer_drop_rewritten(&probing->placer, process);
		if (lost != probing->lost_notices)
			process->needs_survey = process->has_new_code = true;
		if (process->needs_survey)
			survey(capture, process);
		if (process->held_thread)
			heap_placer_announce(capture, process);
		let_go(process);
	}
	announce_running_heaps(capture);
	probing->lost_notices = lost;
	closer_poll(&probing->placer.closer);
}

void followers_leave_heaps(struct capture *capture)
{
	struct probing *probing = capture->probing;

	probing->watches_heaps = false;
	ID_MAP_FOR_EACH(struct probed_process, process, &probing->processes) {
		if (process->announced_allocator)
			capture_emit(capture,
				     &(struct event){ .type = EVENT_HEAP_WATCH,
						      .pid = process->pid,
						      .heap_watch = { basename(process->allocator),
								      true } });
		heap_placer_release(&probing->placer, process);
	}
}

void followers_stop_holding(struct capture *capture)
{
	struct probing *probing = capture->probing;
	struct call_switches *switches = probing->programs.switches;
	size_t position = 0;

	__atomic_store_n(&switches->hold, HOLD_NOBODY, __ATOMIC_SEQ_CST);
	for (int polls = 0;
	     polls < MAX_POLLS && __atomic_load_n(&switches->notices_under_way, __ATOMIC_SEQ_CST);
	     polls++)
		usleep(POLL_US);
	processes_catch_up(capture);
	forget_leavers(capture);
	for (struct probed_process *process;
	     (process = id_map_next(&probing->processes, &position));) {
		if (process->may_have_copies)
			survey(capture, process);
		let_go(process);
	}
}

void followers_clear(struct probing *probing)
{
	size_t position = 0;

	for (struct probed_process *process;
	     (process = id_map_next(&probing->processes, &position));)
		forget(probing, process);
	id_map_clear(&probing->processes, NULL);
}
