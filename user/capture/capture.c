#include "capture/capture.h"

#include <sys/utsname.h>

#include "base/cleanup.h"
#include "capture/io/allocations.h"
#include "capture/io/calls.h"
#include "capture/io/devices.h"
#include "capture/io/interfaces.h"
#include "capture/load/hooks.h"
#include "capture/memory/fault_events.h"
#include "capture/memory/heap.h"
#include "capture/memory/memory.h"
#include "capture/memory/samples.h"
#include "capture/memory/touches.h"
#include "capture/ring/cost.h"
#include "capture/ring/losses.h"
#include "capture/ring/requests.h"
#include "capture/task/accounts.h"
#include "capture/task/placement.h"
#include "capture/task/processes.h"
#include "host/machine.h"

#define DRAIN_PERIOD_NS (50 * NS_PER_MS)
#define URGENT_PERIOD_NS (4 * NS_PER_MS)
/* It bounds the wait for what no record announces, such as a signal that came just before. */
#define DOZE_NS (400 * NS_PER_MS)

static record_decoder *const decoders[RECORD_TYPES] = {
	[RECORD_PROCESS] = decode_process,
	[RECORD_EXEC] = decode_exec,
	[RECORD_EXIT] = decode_exit,
	[RECORD_THREAD] = decode_thread,
	[RECORD_THREAD_EXIT] = decode_thread_exit,
	[RECORD_COUNTS] = decode_counts,
	[RECORD_NAME] = decode_name,
	[RECORD_STACK] = decode_stack,
	[RECORD_EXTRA] = decode_extra,
	[RECORD_MAP_CALL] = decode_map_call,
	[RECORD_VMAS] = decode_vmas,
	[RECORD_PAGES] = decode_pages,
	[RECORD_FAULT] = decode_fault,
	[RECORD_HEAP_BLOCK] = decode_heap_block,
	[RECORD_WAIT] = decode_wait,
	[RECORD_OOM] = decode_oom,
	[RECORD_DESCRIPTOR] = decode_descriptor,
	[RECORD_SOCKET] = decode_socket,
	[RECORD_CLOSED] = decode_closed,
	[RECORD_IO_CALL] = decode_io_call,
	[RECORD_BLOCK] = decode_block,
	[RECORD_FUNCTION] = decode_function,
	[RECORD_CODE] = decode_code,
};

static int open_ring(struct capture *capture, struct error *error)
{
	const struct probes *probes = &capture->probes;

	backlog_init(&capture->backlog, probes, capture->options.stacks);
	return ring_open(&capture->ring, probes->ring, probes->ring_bytes, error);
}

/* One allocation holds a capture and the parts that it points to. */
struct whole_capture {
	struct capture capture;
	struct losses losses;
	struct placements placements;
	struct fault_events fault_events;
	struct devices devices;
	struct interfaces interfaces;
};

static struct capture *create(const struct capture_options *options)
{
	struct whole_capture *whole = NEW(struct whole_capture);

	whole->capture = (struct capture){ .options = *options,
					   .page_shift = __builtin_ctz(getpagesize()),
					   .heap_takes_neighbours = host_heap_takes_neighbours(),
					   .decoders = decoders,
					   .cgroup = -1,
					   .losses = &whole->losses,
					   .placements = &whole->placements,
					   .fault_events = &whole->fault_events,
					   .devices = &whole->devices,
					   .interfaces = &whole->interfaces };
	placements_init(&whole->placements);
	return &whole->capture;
}

struct capture *capture_open(const struct capture_options *options, struct error *error)
{
	struct capture *capture = create(options);
	struct probes *probes = &capture->probes;

	if (scope_open(capture, error) || probes_load(probes, options, error) ||
	    open_ring(capture, error) || request_calibration(capture, error) ||
	    probes_attach(probes, error) || scope_prepare(capture, error) ||
	    probing_open(capture, error) || samples_open(capture, error)) {
		capture_close(capture);
		return NULL;
	}
	if (probes->sources & SOURCE_BLOCK)
		devices_take_baseline(capture->devices);
	capture->start_ns = host_clock(CLOCK_MONOTONIC);
	return capture;
}

void capture_close(struct capture *capture)
{
	probing_close(capture);
	fault_events_close(capture->fault_events);
	ring_close(&capture->ring);
	probes_unload(&capture->probes);
	if (capture->stacks)
		stacks_destroy(capture->stacks);
	scope_close(capture);
	placements_clear(capture->placements);
	names_clear(&capture->names);
	devices_clear(capture->devices);
	interfaces_close(capture->interfaces);
	ID_MAP_FOR_EACH(struct traced_process, process, &capture->processes)
		heap_forget(process);
	id_map_clear(&capture->processes, free);
	id_map_clear(&capture->sampled_stacks, NULL);
	id_map_clear(&capture->allocations, free);
	id_map_clear(&capture->missed_io, free);
	free(capture);
}

int capture_prepare(struct capture *capture, pid_t pid, struct error *error)
{
	if (probing_prepare(capture, pid, error))
		return -1;
	if (capture->probes.sources & SOURCE_INTERFACES)
		interfaces_open(capture->interfaces, pid);
	if (!(capture->probes.sources & SOURCE_FAULTS) ||
	    hook_is_forced_off("perf_event", ":silently"))
		return 0;
	return fault_events_cover(capture->fault_events, &capture->probes, pid,
				  capture->options.follow, error);
}

void capture_await_exec(struct capture *capture, pid_t pid)
{
	capture->probes.shared->launched_pid = pid;
	probing_await_exec(capture, pid);
}

bool capture_awaits_exec(const struct capture *capture)
{
	return __atomic_load_n(&capture->probes.shared->launched_pid, __ATOMIC_ACQUIRE);
}

void capture_attach(struct capture *capture, pid_t pid)
{
	request_run(capture, pid,
		    &(struct audit_request){ .type = REQUEST_ATTACH, .origin = PROCESS_ATTACHED });
}

void capture_find(struct capture *capture, pid_t pid)
{
	if (!processes_find(capture, pid))
		request_run(
			capture, pid,
			&(struct audit_request){ .type = REQUEST_ATTACH, .origin = PROCESS_FOUND });
}

void capture_complete_attach(struct capture *capture, uint32_t pid)
{
	const struct traced_process *process = processes_find(capture, pid);
	uint64_t mm = process ? process->mm : 0;

	/* In a whole scope, those that share an address space are as good as always in it too. */
	if (mm && capture->probes.sources & SOURCE_MAPPINGS && !scope_is_whole(&capture->options))
		request_run(capture, EVERY_TASK,
			    &(struct audit_request){ .type = REQUEST_SHARERS, .mm = mm });
	if (mm && capture->probes.sources & SOURCE_BLOCK)
		request_run(capture, (pid_t)pid,
			    &(struct audit_request){ .type = REQUEST_FILE_NAMES, .mm = mm });
}

void capture_start(struct capture *capture, struct start_event start)
{
	struct utsname host;

	uname(&host);
	start.kernel = host.release;
	start.architecture = host.machine;
	start.page_size = getpagesize();
	start.cpus = sysconf(_SC_NPROCESSORS_CONF);
	start.monotonic_ns = capture->start_ns;
	start.realtime_ns = host_clock(CLOCK_REALTIME) - capture_clock(capture);
	start.max_map_count = host_max_map_count();
	start.available_bytes = host_available_bytes();
	start.sources = capture->probes.sources;
	start.without_syscalls = !capture->probes.by_syscalls;
	start.light = capture->options.light;
	start.has_waits = start.sources & SOURCE_FAULTS;
	start.period_ns = capture->options.period_ns;
	start.stacks = capture->options.stacks;
	start.stacks_per_second = start.stacks == STACKS_SAMPLED ? STACKS_PER_SECOND : 0;
	start.residency_unknown = !(start.sources & SOURCE_MAPPINGS);
	capture_emit(capture, &(struct event){ .type = EVENT_START, .start = start });
	for (uint32_t source = 1; source <= capture->probes.missing_sources; source *= 2)
		if (source & capture->probes.missing_sources)
			capture_emit(capture,
				     &(struct event){
					     .type = EVENT_UNAVAILABLE,
					     .unavailable = { source,
							      probes_why_missing(&capture->probes,
										 source) } });
	accounts_poll(capture);
}

/* After a period without records the reader dozes, and the next record wakes it. */
static uint64_t choose_period(struct capture *capture)
{
	unsigned long position = ring_position(&capture->ring);
	bool quiet = position == capture->position_at_wait;

	capture->position_at_wait = position;
	if (!quiet)
		return MIN(capture->stacks && stacks_are_urgent(capture->stacks) ? URGENT_PERIOD_NS
										 : DRAIN_PERIOD_NS,
			   fault_events_longest_wait(capture->fault_events));
	__atomic_store_n(&capture->probes.shared->reader, READER_WANTED, __ATOMIC_SEQ_CST);
	return ring_position(&capture->ring) == position ? DOZE_NS : DRAIN_PERIOD_NS;
}

void capture_wait(struct capture *capture, uint64_t timeout_ns)
{
	uint64_t period_ns = choose_period(capture);

	backlog_begin_round(&capture->backlog, capture_clock(capture));
	heap_keep_up(capture);
	probing_keep_up(capture); /* a process that waits for its probes is stopped until then */
	ring_await_wakeup(&capture->ring, MIN(timeout_ns, period_ns));
	/* Before the drain, so that whatever that misses wakes the next wait. */
	__atomic_store_n(&capture->probes.shared->reader, READER_ON_TIMER, __ATOMIC_SEQ_CST);
}

void capture_drain(struct capture *capture)
{
	processes_catch_up(capture);
	fault_events_pace_timing(capture->fault_events, capture->now_ns);
}

void capture_tick(struct capture *capture, uint64_t number)
{
	capture_emit_slow(capture, &(struct event){ .type = EVENT_TICK, .tick = { number } });
}

void capture_poll_counters(struct capture *capture, bool last)
{
	losses_count_misses(capture, probing_count_misses(capture),
			    fault_events_count_skips(capture->fault_events, &capture->probes,
						     !capture->target_count));
	probes_sweep_bios(&capture->probes);
	capture_drain(capture);
	if (capture->stacks)
		stacks_catch_up(capture->stacks, last);
	heap_poll(capture, last);
	placements_poll(capture, last);
	devices_send_counts(capture);
	interfaces_send_counts(capture);
	allocations_send_all(capture);
}

void capture_send_sums(struct capture *capture)
{
	accounts_poll(capture);
	cost_send(capture);
}

bool capture_has_process(const struct capture *capture, uint32_t pid)
{
	return processes_find(capture, pid);
}

bool capture_has_targets(const struct capture *capture)
{
	return capture->target_count;
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

uint32_t *capture_list_processes(const struct capture *capture, size_t *count)
{
	uint32_t *pids = xcalloc(capture->processes.count, sizeof(*pids));
	size_t position = 0;

	*count = 0;
	for (const struct traced_process *process;
	     (process = id_map_next(&capture->processes, &position));)
		pids[(*count)++] = process->pid;
	qsort(pids, *count, sizeof(*pids), compare_pids);
	return pids;
}

void capture_measure_touches(struct capture *capture)
{
	size_t count;
	AUTO_FREE uint32_t *pids = capture_list_processes(capture, &count);

	for (size_t i = 0; i < count; i++)
		touches_measure(capture, pids[i]);
}

void capture_end_thread(struct capture *capture, uint32_t pid, uint32_t tid)
{
	decode_thread_exit(
		capture,
		&(struct thread_exit_record){ .header = { .pid = pid, .tid = tid } }.header);
}

static bool run_for_process(struct capture *capture, uint32_t pid, struct audit_request *request)
{
	const struct traced_process *process = processes_find(capture, pid);

	if (!process)
		return false;
	request->mm = process->mm;

	enum request_status status = request_run(capture, (pid_t)pid, request);

	if (status == STATUS_NO_PROCESS)
		processes_check_alive(capture, pid);
	return status == STATUS_DONE;
}

bool capture_request_counts(struct capture *capture, uint32_t pid)
{
	return run_for_process(capture, pid, &(struct audit_request){ .type = REQUEST_COUNTS });
}

bool capture_reread(struct capture *capture, uint32_t pid, struct reread *reread)
{
	struct audit_request request = {
		.type = reread->subject == REREAD_VMAS ? REQUEST_VMAS : REQUEST_PAGES,
		.cause = reread->cause,
		.budget = reread->budget,
		.despite_calls = reread->despite_calls,
		.position = reread->position,
	};
	bool finished = run_for_process(capture, pid, &request);

	reread->position = finished ? 0 : request.position;
	return finished;
}
