#include "capture/load/hooks.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "host/machine.h"

#define PERF_EVENT_HOOK "perf_event"

const char *hook_of(const struct bpf_program *program)
{
	const char *section = bpf_program__section_name(program);
	const char *slash = strrchr(section, '/');

	if (strcmp(section, PERF_EVENT_HOOK) == 0)
		return section;
	return slash && strncmp(section, "iter", strlen("iter")) != 0 ? slash + 1 : NULL;
}

bool hook_is_forced_off(const char *hook, const char *step)
{
	AUTO_FREE char *list = xasprintf(",%s,", getenv("VMBPF_WITHOUT") ?: "");
	AUTO_FREE char *item = xasprintf(",%s%s,", hook, step);

	return strstr(list, item);
}

static char *find_perf_event_fault(void)
{
	struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
					      .size = sizeof(attributes),
					      .config = PERF_COUNT_SW_PAGE_FAULTS_MIN,
					      .disabled = true };
	AUTO_CLOSE int event =
		(int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (event >= 0)
		return NULL;
	return xasprintf("perf_event_open() is refused (%s): %s", strerror(errno),
			 errno == EACCES
				 ? "set kernel.perf_event_paranoid to 2, or add CAP_SYS_ADMIN"
				 : "allow it in the seccomp profile");
}

char *hook_find_fault(const struct btf *btf, const char *hook)
{
	AUTO_FREE char *type = xasprintf("btf_trace_%s", hook);

	if (hook_is_forced_off(hook, ""))
		return xasprintf("the hook %s is turned off: take it out of VMBPF_WITHOUT", hook);
	if (strcmp(hook, PERF_EVENT_HOOK) == 0)
		return find_perf_event_fault();
	if (btf__find_by_name_kind(btf, type, BTF_KIND_TYPEDEF) > 0)
		return NULL;
	return xasprintf("this kernel lacks the tracepoint %s: use one that has it, as Debian's do",
			 hook);
}

static bool booted_without_preemption(void)
{
	char line[4096];

	host_read_line(line, sizeof(line), "/proc/cmdline");
	return strstr(line, "preempt=none") || strstr(line, "preempt=voluntary");
}

/* Tracepoints then run under fast SRCU. Until 6.12 they used the slow kind, for idle CPUs alone. */
bool hooks_are_preemptible(const struct btf *btf)
{
	return btf__find_by_name_kind(btf, "tracepoint_srcu_srcu_data", BTF_KIND_VAR) > 0 &&
	       btf__find_by_name_kind(btf, "srcu_ctr", BTF_KIND_STRUCT) > 0 &&
	       !booted_without_preemption() && !hook_is_forced_off("understudies", "");
}

bool hooks_have_trace_events(void)
{
	return access("/sys/kernel/tracing/events/raw_syscalls/sys_exit/id", R_OK) == 0 &&
	       !hook_is_forced_off("tracefs", "");
}

bool hook_exists(const struct btf *btf, const char *hook)
{
	AUTO_FREE char *fault = hook_find_fault(btf, hook);

	return !fault;
}

/* Its type is that of a pointer to a function, whose first parameter is the kernel's own. */
unsigned hook_count_arguments(const struct btf *btf, const char *hook)
{
	AUTO_FREE char *name = xasprintf("btf_trace_%s", hook);
	int id = btf__find_by_name_kind(btf, name, BTF_KIND_TYPEDEF);

	if (id <= 0)
		return 0;

	const struct btf_type *pointer = btf__type_by_id(btf, btf__type_by_id(btf, id)->type);

	return btf_vlen(btf__type_by_id(btf, pointer->type)) - 1;
}

bool hooks_miss_advice(const struct btf *btf)
{
	return btf__find_by_name_kind(btf, "madvise_lock_mode", BTF_KIND_ENUM) > 0 &&
	       btf__find_by_name_kind(btf, "flush_tlb_info", BTF_KIND_STRUCT) > 0 &&
	       hook_exists(btf, "tlb_flush");
}

const char *hooks_describe_lock(const struct btf *btf)
{
	if (hook_count_arguments(btf, "mmap_lock_released") > 2)
		return "--light, by the mmap lock, whose hooks are slow here";
	return hooks_miss_advice(btf) ? "--light, by the mmap lock and TLB flushes"
				      : "--light, by the mmap lock";
}
