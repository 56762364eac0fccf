#include "capture/load/probes.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <linux/capability.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "capture/load/debug.h"
#include "capture/load/hooks.h"
#include "capture/load/multi_link.h"
#include "capture/load/object.h"
#include "capture/load/requirements.h"
#include "capture/load/roles.h"
#include "capture/load/skeleton.h"
#include "capture/load/syscalls.h"
#include "host/machine.h"
#include "probes.skel.h"

/* A smaller ring never has room for a long path, and no map could be read beyond such a file. */
#define MIN_RING_BYTES 8192
#define MAX_WAKE_BYTES MIB
/*
 * One for each MiB of ring, so that it takes thousands of threads to overshoot the limit by much.
 */
#define MAX_ACTIVITY_CREDIT 16
/* Minor faults come in floods, and a small weighted sample says where from. */
#define MINOR_FAULT_STACKS_PER_SECOND 500

/* A trace goes on without these if it must. */
#define OPTIONAL_SOURCES (SOURCE_BLOCK | SOURCE_ALLOCATIONS | SOURCE_FAULTS)

static struct bpf_program *program_of(const struct probes *probes, const struct program_role *role)
{
	return bpf_object__find_program_by_name(probes->skeleton->obj, role->name);
}

static struct stack_rate stack_rate(enum stack_mode mode, uint64_t per_second, uint64_t burst_ns)
{
	return (struct stack_rate){ mode == STACKS_ALL ? 0 : NS_PER_SECOND / per_second, burst_ns };
}

static void fill_settings(struct settings *settings, const struct probes *probes,
			  const struct capture_options *options)
{
	settings->sources = probes->sources;
	settings->scope = options->all ? SCOPE_ALL : options->cgroup ? SCOPE_CGROUP : SCOPE_LISTED;
	settings->follow = options->follow;
	settings->stacks = options->stacks != STACKS_NONE;
	settings->anonymous_batches = host_maps_anonymous_batches();
	settings->page_shift = __builtin_ctz(getpagesize());
	settings->wake_bytes = MIN(probes->ring_bytes / 8, MAX_WAKE_BYTES);
	settings->activity_credit = MIN(probes->ring_bytes / MIB, MAX_ACTIVITY_CREDIT);
	settings->stack_rates[STACK_OF_CALL] =
		stack_rate(options->stacks, STACKS_PER_SECOND, NS_PER_SECOND);
	settings->stack_rates[STACK_OF_FAILED_CALL] = settings->stack_rates[STACK_OF_CALL];
	settings->stack_rates[STACK_OF_MAJOR_FAULT] = settings->stack_rates[STACK_OF_CALL];
	settings->stack_rates[STACK_OF_MINOR_FAULT] =
		stack_rate(options->stacks, MINOR_FAULT_STACKS_PER_SECOND, NS_PER_SECOND / 10);
	settings->stack_rates[STACK_OF_SLOW_FAULT] = settings->stack_rates[STACK_OF_MINOR_FAULT];
	settings->stack_rates[STACK_OF_WAIT] = settings->stack_rates[STACK_OF_MINOR_FAULT];
	settings->jiffy_ns = host_jiffy_ns();
	settings->by_syscalls = probes->by_syscalls;
	settings->light = options->light;
	/* Without the hooks on them, the rules cost nothing, and say whose file a request is for.
	 */
	syscalls_fill_rules(settings->syscalls,
			    probes->sources | (probes->by_syscalls ? 0 : SOURCE_FILES));
}

static bool can_use_trace_events(void)
{
	return hooks_have_trace_events() && requirements_has_capability(CAP_SYS_ADMIN);
}

static bool is_of_use(const struct probes *probes, const struct program_role *role,
		      const struct btf *btf)
{
	const struct settings *settings = &probes->skeleton->rodata->settings;

	switch (role->use) {
	case USED_WITH_SYSCALLS:
		return settings->by_syscalls;
	case USED_WITH_RAW_EXITS:
		return settings->by_syscalls && !can_use_trace_events();
	case USED_WITH_TRACED_EXITS:
		return settings->by_syscalls && can_use_trace_events();
	case USED_WITH_LOCK:
		return !settings->by_syscalls;
	case USED_FOR_ADVICE:
		return !settings->by_syscalls && hooks_miss_advice(btf);
	case USED_UNLESS_LIGHT:
		return !settings->light;
	case USED_IF_PRESENT:
		return hook_exists(btf, hook_of(program_of(probes, role)));
	case USED_FOR_CGROUP:
		return settings->scope == SCOPE_CGROUP;
	case USED_ALWAYS:
	case USED_ON_DEMAND:
		break;
	}
	return true;
}

/* The kernel allocates a map whole, whether or not a loaded program uses it. */
static void leave_out_unused(const struct probes *probes, const struct btf *btf)
{
	const struct probes_bpf *skeleton = probes->skeleton;

	FOR_EACH_ROLE(role)
		bpf_program__set_autoload(program_of(probes, role),
					  role->sources & probes->sources &&
						  is_of_use(probes, role, btf) &&
						  (role->backup != IS_UNDERSTUDY ||
						   skeleton->rodata->settings.has_understudies));
	if (!(probes->sources & SOURCE_BLOCK)) {
		bpf_map__set_max_entries(skeleton->maps.bios, 1);
		bpf_map__set_max_entries(skeleton->maps.dirty_chunks, 1);
	}
	if (!(probes->sources & SOURCE_ALLOCATIONS))
		bpf_map__set_max_entries(skeleton->maps.allocations, 1);
	if (!(probes->sources & SOURCE_HEAP)) {
		bpf_map__set_max_entries(skeleton->maps.heap_pages, 1);
		bpf_map__set_max_entries(skeleton->maps.heap_samples, 1);
	}
}

static void note_parts(struct probes *probes)
{
	const struct probes_bpf *skeleton = probes->skeleton;

	probes->shared = &skeleton->data_shared->shared;
	probes->ring = bpf_map__fd(skeleton->maps.ring);
	probes->missed_io = PROBE_MAP(skeleton, missed_io, probes->shared);
	probes->parked_exits = bpf_map__fd(skeleton->maps.parked_exits);
	probes->allocations = PROBE_MAP(skeleton, allocations, probes->shared);
	probes->recipes = PROBE_MAP(skeleton, recipes, probes->shared);
	probes->heap_pages = PROBE_MAP(skeleton, heap_pages, probes->shared);
	probes->heap_samples = PROBE_MAP(skeleton, heap_samples, probes->shared);
	probes->on_heap_entry = skeleton->progs.on_heap_entry;
	probes->on_heap_return = skeleton->progs.on_heap_return;
	probes->audit = skeleton->progs.audit;
	probes->on_fault = skeleton->progs.on_fault;
	probes->on_fault_start =
		skeleton->rodata->settings.light ? NULL : skeleton->progs.on_fault_start;
}

static void give_up(struct probes *probes, uint32_t sources, const char *why)
{
	for (uint32_t left = sources & probes->sources; left; left &= left - 1)
		probes->why_missing[__builtin_ctz(left)] = xstrdup(why);
	probes->missing_sources |= sources & probes->sources;
	probes->sources &= ~sources;
}

const char *probes_why_missing(const struct probes *probes, enum source source)
{
	return probes->why_missing[__builtin_ctz(source)];
}

static bool is_optional(const struct program_role *role)
{
	return !(role->sources & ~OPTIONAL_SOURCES);
}

/* NULL unless the program is in use and has one. */
static const char *hook_in_use(const struct probes *probes, const struct program_role *role)
{
	const struct bpf_program *program = program_of(probes, role);

	return role->sources & probes->sources && bpf_program__autoload(program) ? hook_of(program)
										 : NULL;
}

/* Returns 0 or an errno. */
static int open_object(struct probes *probes, const struct capture_options *options,
		       const struct btf *btf)
{
	probes_bpf__destroy(probes->skeleton);
	probes->skeleton = object_open(btf);
	if (!probes->skeleton)
		return errno;
	requirements_do_without_modules(probes->skeleton->obj);
	fill_settings(&probes->skeleton->rodata->settings, probes, options);
	probes->skeleton->rodata->settings.has_understudies = hooks_are_preemptible(btf);
	probes->skeleton->rodata->settings.lock_write_argument =
		saturating_subtract(hook_count_arguments(btf, "mmap_lock_released"), 1);
	probes->skeleton->rodata->settings.pause_argument =
		saturating_subtract(hook_count_arguments(btf, "balance_dirty_pages"), 2);
	if (probes->sources & SOURCE_HEAP && probes->uses_multi_links) {
		bpf_program__set_expected_attach_type(probes->skeleton->progs.on_heap_entry,
						      UPROBE_MULTI_ATTACH_TYPE);
		bpf_program__set_expected_attach_type(probes->skeleton->progs.on_heap_return,
						      UPROBE_MULTI_ATTACH_TYPE);
	}
	bpf_map__set_max_entries(probes->skeleton->maps.ring, probes->ring_bytes);
	leave_out_unused(probes, btf);
	return 0;
}

static int check_hooks(struct probes *probes, const struct btf *btf, struct error *error)
{
	FOR_EACH_ROLE(role) {
		const char *hook = hook_in_use(probes, role);
		AUTO_FREE char *fault = hook ? hook_find_fault(btf, hook) : NULL;

		if (fault && !is_optional(role))
			return error_set(error, "%s", fault);
		if (fault)
			give_up(probes, role->sources, fault);
	}
	return 0;
}

/* Loads the programs of all sources but @left_out. Returns 0 or an errno. */
static int load_without(struct probes *probes, uint32_t left_out,
			const struct capture_options *options, const struct btf *btf)
{
	uint32_t sources = probes->sources;

	probes->sources &= ~left_out;

	int failure = open_object(probes, options, btf);

	probes->sources = sources;
	if (failure)
		return failure;
	FOR_EACH_ROLE(role)
		if (hook_in_use(probes, role) &&
		    hook_is_forced_off(hook_in_use(probes, role), ":load"))
			bpf_program__set_type(program_of(probes, role), BPF_PROG_TYPE_UNSPEC);
	return -probes_bpf__load(probes->skeleton);
}

/* The kernel does not say which program it refuses, so the optional ones are left out in turn. */
static int load_what_is_accepted(struct probes *probes, const struct capture_options *options,
				 const struct btf *btf, struct error *error)
{
	static const uint32_t suspects[] = { SOURCE_BLOCK, SOURCE_ALLOCATIONS, SOURCE_FAULTS,
					     OPTIONAL_SOURCES };
	int failure = load_without(probes, 0, options, btf);

	if (!failure)
		return 0;
	requirements_explain(failure, "load the probes", error);
	for (size_t i = 0;
	     failure != EPERM && failure != ENOMEM && failure != EMFILE && i < ARRAY_SIZE(suspects);
	     i++) {
		if (suspects[i] & probes->sources &&
		    !load_without(probes, suspects[i], options, btf)) {
			give_up(probes, suspects[i], error->message);
			return 0;
		}
	}
	return -1;
}

/* Every system call on the machine pays for those hooks, so the lock's serve wherever they can. */
static bool wants_syscalls(const struct capture_options *options, const struct btf *btf)
{
	if (options->light)
		return false;
	return options->sources & SOURCE_FILES ||
	       (options->sources & SOURCE_MAPPINGS &&
		(options->needs_call_results || !hook_exists(btf, "mmap_lock_released") ||
		 !hook_exists(btf, "vm_unmapped_area")));
}

static bool wants_uprobes(const struct capture_options *options)
{
	return options->sources & SOURCE_HEAP ||
	       (options->functions && options->functions->patterns.count);
}

int probes_load(struct probes *probes, const struct capture_options *options, struct error *error)
{
	debug_route_messages();

	struct btf *btf = requirements_check(error);

	if (!btf)
		return -1;
	probes->sources = options->sources;
	probes->by_syscalls = wants_syscalls(options, btf);
	/* Such a link finds the address space through the main thread. */
	probes->uses_multi_links = wants_uprobes(options) && !options->has_headless_target &&
				   uprobes_have_multi_links();
	probes->lock_hooks = hooks_describe_lock(btf);
	if (options->light)
		give_up(probes, SOURCE_FILES, "needs the full mode");
	probes->ring_bytes = MAX(getpagesize(), MIN_RING_BYTES);
	while (probes->ring_bytes < options->buffer_bytes)
		probes->ring_bytes *= 2;

	int failure = open_object(probes, options, btf);
	int status = failure ? requirements_explain(failure, "open the probes", error)
			     : check_hooks(probes, btf, error)
				       ?: load_what_is_accepted(probes, options, btf, error);

	btf__free(btf);
	malloc_trim(0); /* the kernel's types took more than all else will */
	if (status)
		return status;
	note_parts(probes);
	debug_report_verified(probes->skeleton->obj);
	return 0;
}

static struct bpf_link **link_of(const struct probes *probes, const struct bpf_program *program)
{
	const struct bpf_prog_skeleton *each = probes->skeleton->skeleton->progs;

	while (*each->prog != program)
		each++;
	return each->link;
}

/* The fault events attach their own. */
static int attach(struct probes *probes, const struct program_role *role, struct error *error)
{
	struct bpf_program *program = program_of(probes, role);
	const char *hook = hook_in_use(probes, role);

	if (!hook || bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT ||
	    role->use == USED_ON_DEMAND || hook_is_forced_off(hook, ":silently"))
		return 0;

	AUTO_FREE char *step = xasprintf("attach a probe to %s", hook);

	if (hook_is_forced_off(hook, ":attach"))
		return requirements_explain(EINVAL, step, error);
	*link_of(probes, program) = bpf_program__attach(program);
	return *link_of(probes, program) ? 0 : requirements_explain(errno, step, error);
}

static void detach_unused(const struct probes *probes)
{
	FOR_EACH_ROLE(role) {
		struct bpf_link **link = link_of(probes, program_of(probes, role));

		if (role->sources & probes->sources)
			continue;
		bpf_link__destroy(*link);
		*link = NULL;
	}
}

/* A kernel that lacks one of these lacks the hook on its beginning too. */
static void attach_wait_ends(struct probes *probes)
{
	static const char *const hooks[ARRAY_SIZE(probes->wait_ends)] = {
		"mm_vmscan_memcg_reclaim_end", "mm_compaction_end"
	};
	const struct bpf_program *program = probes->skeleton->progs.on_wait_end;
	int descriptor = bpf_program__fd(program);

	if (!bpf_program__autoload(program))
		return;
	bpf_map_update_elem(bpf_map__fd(probes->skeleton->maps.wait_ender), &(uint32_t){ 0 },
			    &descriptor, BPF_ANY);
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++)
		probes->wait_ends[i] = bpf_program__attach_raw_tracepoint(program, hooks[i]);
}

void probes_watch_throttling(const struct probes *probes)
{
	struct probes_bpf *skeleton = probes->skeleton;

	if (probes->sources & SOURCE_FAULTS && !skeleton->links.on_timer)
		skeleton->links.on_timer = bpf_program__attach(skeleton->progs.on_timer);
}

int probes_attach(struct probes *probes, struct error *error)
{
	attach_wait_ends(probes);
	FOR_EACH_ROLE(role) {
		if (attach(probes, role, error) == 0)
			continue;
		if (!is_optional(role))
			return -1;
		give_up(probes, role->sources, error->message);
		detach_unused(probes);
	}
	return 0;
}

void probes_unload(struct probes *probes)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes->wait_ends); i++)
		bpf_link__destroy(probes->wait_ends[i]);
	probes_bpf__destroy(probes->skeleton);
	for (size_t i = 0; i < ARRAY_SIZE(probes->why_missing); i++)
		free(probes->why_missing[i]);
}

void probes_sweep_bios(const struct probes *probes)
{
	if (probes->sources & SOURCE_BLOCK)
		bpf_prog_test_run_opts(
			bpf_program__fd(probes->skeleton->progs.sweep_bios),
			&(struct bpf_test_run_opts){ .sz = sizeof(struct bpf_test_run_opts) });
}

static uint64_t skips_of(const struct probes *probes, const struct program_role *role)
{
	const struct bpf_program *program = program_of(probes, role);

	return bpf_program__autoload(program) ? program_info(program).recursion_misses : 0;
}

struct skips probes_count_skips(const struct probes *probes)
{
	bool understudied = probes->skeleton->rodata->settings.has_understudies;
	uint64_t of_leads[LOSS_KINDS] = { 0 };
	uint64_t of_both[LOSS_KINDS] = { 0 }; /* at most */
	struct skips skips = { 0 };

	FOR_EACH_ROLE(role) {
		if (role->loses == LOSES_NOTHING || role->backup == IS_UNDERSTUDY)
			continue;

		uint64_t count = skips_of(probes, role);

		if (!understudied || role->backup == BACKUP_NONE) {
			skips.lost[role->loses] += count;
		} else if (role->backup == BACKUP_BY_THREAD) {
			skips.unsure += MIN(count, skips_of(probes, role + 1));
		} else {
			of_leads[role->loses] += count;
			of_both[role->loses] += MIN(count, skips_of(probes, role + 1));
		}
	}
	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
		uint64_t made_up = MIN(probes->shared->made_up_for[kind], of_leads[kind]);

		skips.lost[kind] += MIN(of_leads[kind] - made_up, of_both[kind]);
	}
	return skips;
}
