#include "capture/checkup.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/capability.h>

#include "base/cleanup.h"
#include "capture/calls/disassembler.h"
#include "capture/capture.h"
#include "capture/load/multi_link.h"
#include "capture/load/requirements.h"
#include "capture/ring/state.h"
#include "event/names.h"
#include "host/cgroup_files.h"
#include "host/machine.h"

#define EVENT_SOURCES "/sys/bus/event_source/devices/"

static const struct {
	enum source source;
	const char *purpose;
} sources[] = {
	{ SOURCE_MAPPINGS, "address spaces and their resident pages" },
	{ SOURCE_FAULTS, "page faults, with their stacks and latency" },
	{ SOURCE_BLOCK, "block I/O, by process and file" },
	{ SOURCE_FILES, "I/O system calls" },
	{ SOURCE_ALLOCATIONS, "the kernel's page allocations" },
	{ SOURCE_INTERFACES, "network interface counters" },
};

static void add(findings *list, const char *feature, const char *purpose, const char *fault)
{
	ARRAY_PUSH(list,
		   (struct finding){ feature, purpose, .fault = fault ? xstrdup(fault) : NULL });
}

/* Loads and attaches every probe, and traces nothing. */
static bool check_sources(findings *list)
{
	struct capture_options options = { .stacks = STACKS_SAMPLED };
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		options.sources |= sources[i].source;

	struct capture *capture = capture_open(&options, &error);

	add(list, "tracing", "loading and attaching the probes", capture ? NULL : error.message);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		add(list, source_name(sources[i].source), sources[i].purpose,
		    capture ? probes_why_missing(&capture->probes, sources[i].source) : NULL);
	if (capture)
		capture_close(capture);
	return capture;
}

static void check_light(findings *list, bool traces)
{
	struct capture_options options = { .sources = SOURCE_MAPPINGS, .light = true };
	struct error error;
	struct capture *capture = traces ? capture_open(&options, &error) : NULL;

	add(list, "light", capture ? capture->probes.lock_hooks : "--light",
	    capture || !traces ? NULL : error.message);
	if (capture)
		capture_close(capture);
}

static bool has_event_source(const char *name)
{
	char type[16];

	return host_read_line(type, sizeof(type), EVENT_SOURCES "%s/type", name);
}

/* On a function that nothing calls in the meantime, with a program that does nothing. */
static bool allows_fentry(void)
{
	const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	int function = libbpf_find_vmlinux_btf_id("bpf_fentry_test1", BPF_TRACE_FENTRY);
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_FENTRY,
		    .attach_btf_id = function);
	AUTO_CLOSE int program = bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL", return_zero,
					       ARRAY_SIZE(return_zero), &options);
	AUTO_CLOSE int link = program < 0 ? -1 : bpf_raw_tracepoint_open(NULL, program);

	return link >= 0;
}

static const char *user_probe_fault(struct error *error)
{
	if (!has_event_source("uprobe"))
		return "this kernel has no uprobes: use one built with CONFIG_UPROBE_EVENTS=y";
	if (!uprobes_have_multi_links() && !requirements_has_capability(CAP_SYS_ADMIN))
		return "this kernel's uprobes take more privilege: add CAP_SYS_ADMIN";

	struct disassembler *disassembler = disassembler_open(error);

	disassembler_close(disassembler);
	return disassembler ? NULL : error->message;
}

static const char *kernel_probe_fault(void)
{
	if (has_event_source("kprobe") || allows_fentry())
		return NULL;
	return "this kernel allows neither fentry nor kprobes: use one built with "
	       "CONFIG_FUNCTION_TRACER=y or CONFIG_KPROBE_EVENTS=y";
}

static const char *cgroup_fault(void)
{
	struct cgroup_mounts mounts = { 0 };

	cgroup_mounts_find(&mounts);

	bool mounted = mounts.unified.directory;

	cgroup_mounts_clear(&mounts);
	return mounted ? NULL
		       : "cgroup v2 is not mounted: mount -t cgroup2 none on an empty directory";
}

static const char *unless(bool allowed, const char *fault)
{
	return allowed ? NULL : fault;
}

static void check_capabilities(findings *list)
{
	bool is_admin = requirements_has_capability(CAP_SYS_ADMIN);

	add(list, "symbols", "names in the stacks of other users' processes",
	    unless(requirements_has_capability(CAP_SYS_PTRACE) &&
			   (requirements_has_capability(CAP_DAC_READ_SEARCH) ||
			    requirements_has_capability(CAP_DAC_OVERRIDE)),
		   "their files cannot be read: add CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"));
	add(list, "deleted_files", "names in programs that were deleted or replaced",
	    unless(is_admin || requirements_has_capability(CAP_CHECKPOINT_RESTORE),
		   "/proc/PID/map_files cannot be opened: add CAP_CHECKPOINT_RESTORE"));
	add(list, "user", "--user",
	    unless(requirements_has_capability(CAP_SETUID) &&
			   requirements_has_capability(CAP_SETGID),
		   "vmbpf cannot change its user: add CAP_SETUID and CAP_SETGID"));
	add(list, "page_sharing", "who shares each page, in a snapshot",
	    unless(is_admin, "pagemap hides page frames: add CAP_SYS_ADMIN"));
}

findings checkup_run(void)
{
	findings list = { 0 };
	struct error error;
	bool traces = check_sources(&list);

	check_light(&list, traces);
	add(&list, "cgroups", "--cgroup", traces ? cgroup_fault() : NULL);
	add(&list, "user_probes", "--probe on a program's functions",
	    traces ? user_probe_fault(&error) : NULL);
	add(&list, "kernel_probes", "--probe on the kernel's functions",
	    traces ? kernel_probe_fault() : NULL);
	for (size_t i = 1; i < list.count; i++)
		list.items[i].needs_tracing = true;
	check_capabilities(&list);
	return list;
}

void findings_clear(findings *list)
{
	ARRAY_FOR_EACH(finding, list)
		free(finding->fault);
	ARRAY_FREE(list);
}
