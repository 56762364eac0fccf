#include "capture/memory/fault_events.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/id_map.h"
#include "capture/load/requirements.h"
#include "host/machine.h"

/* Each takes six descriptors. */
#define MAX_THREADS 128
/* For the files that unwinding keeps open, and for requests. */
#define SPARE_DESCRIPTORS 256
/* Above this rate, timing is on for one period after each pause. */
#define TIMED_FAULTS_PER_SECOND 20000
#define TIMING_PERIOD_NS (5 * NS_PER_MS)
#define TIMING_PAUSE_NS (250 * NS_PER_MS)

struct scope {
	pid_t tid; /* or -1 for all */
	int cpu;   /* or -1 for all */
	bool children_too;
};

/* Returns 0 or an errno. */
static int add_hook(struct fault_events *events, const struct scope *scope, uint64_t config,
		    const struct bpf_program *program, uint64_t period)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = config,
		.sample_period = period,
		.disabled = true, /* or it would count faults before it has a program */
		.inherit = scope->tid > 0,
		.inherit_thread = scope->tid > 0 && !scope->children_too,
	};
	int event = (int)syscall(SYS_perf_event_open, &attributes, scope->tid, scope->cpu, -1,
				 PERF_FLAG_FD_CLOEXEC);

	if (event < 0)
		return errno;

	int link = bpf_link_create(bpf_program__fd(program), event, BPF_PERF_EVENT, NULL);

	if (link < 0) {
		close(event);
		return -link;
	}
	ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	ARRAY_PUSH(&events->hooks,
		   (struct fault_hook){ event, link, config == PERF_COUNT_SW_PAGE_FAULTS });
	return 0;
}

static int add_hooks(struct fault_events *events, const struct probes *probes,
		     const struct scope *scope)
{
	bool light = !probes->on_fault_start;

	return add_hook(events, scope, PERF_COUNT_SW_PAGE_FAULTS_MIN, probes->on_fault, light ? LIGHT_FAULT_PERIOD : 1) ?:
	       add_hook(events, scope, PERF_COUNT_SW_PAGE_FAULTS_MAJ, probes->on_fault, 1) ?:
	       light ? 0 : add_hook(events, scope, PERF_COUNT_SW_PAGE_FAULTS, probes->on_fault_start, 1);
}

void fault_events_close(struct fault_events *events)
{
	ARRAY_FOR_EACH(hook, &events->hooks) {
		close(hook->link);
		close(hook->event);
	}
	ARRAY_FREE(&events->hooks);
}

static uint64_t count_runs(const struct probes *probes)
{
	uint64_t runs = 0;

	for (size_t cpu = 0; cpu < CPU_SLOTS; cpu++)
		runs += __atomic_load_n(&probes->shared->cpus[cpu].fault_runs, __ATOMIC_RELAXED);
	return runs;
}

uint64_t fault_events_count_skips(struct fault_events *events, const struct probes *probes,
				  bool at_rest)
{
	uint64_t faults = 0;

	if (!probes->on_fault_start) /* a sample is as good without one of its members */
		return 0;
	ARRAY_FOR_EACH(hook, &events->hooks) {
		uint64_t count;

		if (!hook->times_faults &&
		    read(hook->event, &count, sizeof(count)) == sizeof(count))
			faults += count;
	}

	uint64_t shortfall = saturating_subtract(faults, count_runs(probes) - events->runs_before);
	uint64_t lasting =
		at_rest && !events->on_every_cpu ? shortfall : MIN(shortfall, events->shortfall);

	events->shortfall = shortfall;
	events->skips = MAX(events->skips, lasting);
	return events->skips;
}

int fault_events_cover_every_cpu(struct fault_events *events, const struct probes *probes,
				 struct error *error)
{
	if (events->on_every_cpu)
		return 0;

	struct fault_events replacement = { .on_every_cpu = true,
					    .runs_before = count_runs(probes) };

	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		int failure = add_hooks(&replacement, probes, &(struct scope){ -1, cpu, false });

		if (failure && failure != ENODEV) { /* which means that the CPU is offline */
			fault_events_close(&replacement);
			return requirements_explain(failure == EACCES ? EPERM : failure,
						    "open the page-fault events", error);
		}
	}
	fault_events_close(events);
	*events = replacement;
	return 0;
}

/* Returns how many threads were new, or -1 if this way of doing it will not work. */
static int cover_new_threads(struct fault_events *events, const struct probes *probes, pid_t pid,
			     bool children_too, struct id_map *covered)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
	AUTO_CLOSEDIR DIR *threads = opendir(path);
	int added = 0;

	if (!threads)
		return -1;
	for (const struct dirent *entry; (entry = readdir(threads));) {
		struct scope scope = { (pid_t)strtol(entry->d_name, NULL, 10), -1, children_too };

		if (!scope.tid || id_map_put(covered, scope.tid, events))
			continue;

		bool affordable =
			++events->threads <= MAX_THREADS && host_has_descriptors(SPARE_DESCRIPTORS);
		int failure = affordable ? add_hooks(events, probes, &scope) : EMFILE;

		if (failure && failure != ESRCH)
			return -1;
		added++;
	}
	return added;
}

int fault_events_cover(struct fault_events *events, const struct probes *probes, pid_t pid,
		       bool children_too, struct error *error)
{
	struct id_map covered = { 0 };
	int added = !events->on_every_cpu;

	/* A thread that was born before its parent was covered has inherited nothing. */
	while (added > 0)
		added = cover_new_threads(events, probes, pid, children_too, &covered);
	id_map_clear(&covered, NULL);
	return added < 0 ? fault_events_cover_every_cpu(events, probes, error) : 0;
}

void fault_events_pace_timing(struct fault_events *events, uint64_t now_ns)
{
	uint64_t elapsed_ns = now_ns - events->period_began_ns;

	if (elapsed_ns < TIMING_PERIOD_NS)
		return;

	bool flooded = events->faults > elapsed_ns * TIMED_FAULTS_PER_SECOND / NS_PER_SECOND;
	bool pause = flooded && (!events->timing_paused || now_ns < events->paused_until_ns);

	events->flooded = flooded;
	events->faults = 0;
	events->period_began_ns = now_ns;
	if (pause == events->timing_paused)
		return;
	events->timing_paused = pause;
	events->paused_until_ns = now_ns + TIMING_PAUSE_NS;
	ARRAY_FOR_EACH(hook, &events->hooks)
		if (hook->times_faults)
			ioctl(hook->event, pause ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE,
			      0);
}

uint64_t fault_events_longest_wait(const struct fault_events *events)
{
	return events->flooded && !events->timing_paused ? TIMING_PERIOD_NS : UINT64_MAX;
}
