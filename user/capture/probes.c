#include "capture/probes.h"

#include <bpf/bpf.h>
#include <stdio.h>
#include <unistd.h>

#include "capture/host.h"
#include "capture/requirements.h"
#include "capture/syscalls.h"
#include "probes.skel.h"

#define ALL_SOURCES (~0U)
#define MAX_WAKE_BYTES MIB
/* One for each MiB of ring, so that it takes thousands of threads to overshoot the limit by much.
 */
#define MAX_ACTIVITY_CREDIT 16
/* Minor faults come in floods, and a small weighted sample says where from. */
#define MINOR_FAULT_STACKS_PER_SECOND 500

static const struct program_role {
	const char *name;
	uint32_t sources; /* any of which needs the program */
	enum loss_kind loses;
} roles[] = {
	{ "on_fork", ALL_SOURCES, LOSS_TASKS },
	{ "on_exec", ALL_SOURCES, LOSS_TASKS },
	{ "on_exit", ALL_SOURCES, LOSS_TASKS },
	{ "on_cgroup_move", ALL_SOURCES, LOSS_TASKS },
	{ "on_rename", ALL_SOURCES, LOSS_TASKS },
	{ "on_syscall_enter", SOURCE_MAPPINGS | SOURCE_FILES, LOSS_KINDS },
	{ "on_syscall_exit", SOURCE_MAPPINGS | SOURCE_FILES, LOSS_MAPPINGS },
	{ "on_fault", SOURCE_FAULTS, LOSS_FAULTS },
	{ "on_fault_start", SOURCE_FAULTS, LOSS_KINDS },
	{ "on_collapse", SOURCE_MAPPINGS, LOSS_KINDS },
	{ "on_dirty", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "on_bio_queue", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "on_split", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "on_request_issue", SOURCE_BLOCK, LOSS_KINDS },
	{ "on_request_complete", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "on_bio_complete", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "sweep_bios", SOURCE_BLOCK, LOSS_KINDS },
	{ "on_page_alloc", SOURCE_ALLOCATIONS, LOSS_KINDS },
	{ "on_page_free", SOURCE_ALLOCATIONS, LOSS_KINDS },
};

static struct bpf_program *program_of(const struct probes *probes, const struct program_role *role)
{
	return bpf_object__find_program_by_name(probes->skeleton->obj, role->name);
}

PRINTF_LIKE(2, 0)
static int print_debug(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

static struct stack_rate stack_rate(enum stack_mode mode, uint64_t per_second, uint64_t burst_ns)
{
	return (struct stack_rate){ mode == STACKS_ALL ? 0 : NS_PER_SECOND / per_second, burst_ns };
}

static void fill_settings(struct settings *settings, const struct probes *probes,
			  const struct capture_options *options)
{
	uint64_t sixteenth = probes->ring_bytes / 16;

	settings->sources = probes->sources;
	settings->scope = options->all ? SCOPE_ALL : options->cgroup ? SCOPE_CGROUP : SCOPE_LISTED;
	settings->follow = options->follow;
	settings->stacks = options->stacks != STACKS_NONE;
	settings->anonymous_batches = host_maps_anonymous_batches();
	settings->page_shift = __builtin_ctz(getpagesize());
	settings->wake_bytes = MIN(2 * sixteenth, MAX_WAKE_BYTES);
	settings->backlog_limit[PRIORITY_STACKS] = 8 * sixteenth;
	settings->backlog_limit[PRIORITY_ACTIVITY] = 12 * sixteenth;
	settings->backlog_limit[PRIORITY_MAPPINGS] = 15 * sixteenth;
	settings->activity_credit = MIN(probes->ring_bytes / MIB, MAX_ACTIVITY_CREDIT);
	settings->backlog_limit[PRIORITY_TASKS] = probes->ring_bytes;
	settings->stack_rates[STACK_OF_CALL] =
		stack_rate(options->stacks, STACKS_PER_SECOND, NS_PER_SECOND);
	settings->stack_rates[STACK_OF_FAILED_CALL] = settings->stack_rates[STACK_OF_CALL];
	settings->stack_rates[STACK_OF_MAJOR_FAULT] = settings->stack_rates[STACK_OF_CALL];
	settings->stack_rates[STACK_OF_MINOR_FAULT] =
		stack_rate(options->stacks, MINOR_FAULT_STACKS_PER_SECOND, NS_PER_SECOND / 10);
	syscalls_fill_rules(settings->syscalls, probes->sources);
}

/* The kernel allocates a map whole, whether or not a loaded program uses it. */
static void leave_out_unused(const struct probes *probes, const struct kernel_features *features)
{
	const struct probes_bpf *skeleton = probes->skeleton;

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		bpf_program__set_autoload(program_of(probes, &roles[i]),
					  roles[i].sources & probes->sources);
	if (skeleton->rodata->settings.scope != SCOPE_CGROUP)
		bpf_program__set_autoload(skeleton->progs.on_cgroup_move, false);
	if (!features->collapse_tracepoint)
		bpf_program__set_autoload(skeleton->progs.on_collapse, false);
	if (!(probes->sources & SOURCE_BLOCK)) {
		bpf_map__set_max_entries(skeleton->maps.bios, 1);
		bpf_map__set_max_entries(skeleton->maps.dirty_chunks, 1);
	}
	if (!(probes->sources & SOURCE_ALLOCATIONS))
		bpf_map__set_max_entries(skeleton->maps.allocations, 1);
}

static void note_parts(struct probes *probes)
{
	const struct probes_bpf *skeleton = probes->skeleton;

	probes->shared = &skeleton->bss->shared;
	probes->ring = bpf_map__fd(skeleton->maps.ring);
	probes->missed_io = bpf_map__fd(skeleton->maps.missed_io);
	probes->parked_exits = bpf_map__fd(skeleton->maps.parked_exits);
	probes->allocations = bpf_map__fd(skeleton->maps.allocations);
	probes->audit = skeleton->progs.audit;
	probes->on_fault = skeleton->progs.on_fault;
	probes->on_fault_start = skeleton->progs.on_fault_start;
}

int probes_load(struct probes *probes, const struct capture_options *options, struct error *error)
{
	struct kernel_features features;

	libbpf_set_print(getenv("VMBPF_DEBUG") ? print_debug : NULL);
	if (requirements_check(&features, error))
		return -1;
	probes->missing_sources = options->sources & features.missing_sources;
	probes->sources = options->sources & ~features.missing_sources;
	for (probes->ring_bytes = getpagesize(); probes->ring_bytes < options->buffer_bytes;)
		probes->ring_bytes *= 2;
	probes->skeleton = probes_bpf__open();
	if (!probes->skeleton)
		return requirements_explain(errno, "open the probes", error);
	fill_settings(&probes->skeleton->rodata->settings, probes, options);
	probes->skeleton->rodata->settings.has_direct_loads = features.direct_loads;
	bpf_map__set_max_entries(probes->skeleton->maps.ring, probes->ring_bytes);
	leave_out_unused(probes, &features);
	bpf_program__set_autoattach(probes->skeleton->progs.audit, false);
	if (probes_bpf__load(probes->skeleton))
		return requirements_explain(errno, "load the probes", error);
	note_parts(probes);
	return 0;
}

int probes_attach(struct probes *probes, struct error *error)
{
	return probes_bpf__attach(probes->skeleton)
		       ? requirements_explain(errno, "attach the probes", error)
		       : 0;
}

void probes_unload(struct probes *probes)
{
	probes_bpf__destroy(probes->skeleton);
}

void probes_sweep_bios(const struct probes *probes)
{
	if (probes->sources & SOURCE_BLOCK)
		bpf_prog_test_run_opts(
			bpf_program__fd(probes->skeleton->progs.sweep_bios),
			&(struct bpf_test_run_opts){ .sz = sizeof(struct bpf_test_run_opts) });
}

void probes_count_misses(const struct probes *probes, uint64_t misses[LOSS_KINDS])
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		const struct bpf_program *program = program_of(probes, &roles[i]);
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		if (roles[i].loses != LOSS_KINDS && bpf_program__autoload(program) &&
		    bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size) == 0)
			misses[roles[i].loses] += info.recursion_misses;
	}
}
