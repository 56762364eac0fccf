#include "capture/load/requirements.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/machine.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

bool requirements_has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static bool has_privilege(void)
{
	return requirements_has_capability(CAP_SYS_ADMIN) ||
	       (requirements_has_capability(CAP_BPF) && requirements_has_capability(CAP_PERFMON));
}

static bool has_type(const struct btf *btf, const char *name, uint32_t kind)
{
	return btf__find_by_name_kind(btf, name, kind) > 0;
}

/* Both arrived in 6.1: VMAs in a maple tree, and a task iterator for one process. */
static bool is_recent_enough(const struct btf *btf)
{
	return has_type(btf, "maple_tree", BTF_KIND_STRUCT) &&
	       has_type(btf, "bpf_iter_task_type", BTF_KIND_ENUM);
}

static int check_kernel(const struct btf *btf, struct error *error)
{
	struct utsname host;

	uname(&host);
	if (!btf)
		return error_set(
			error, "cannot read the kernel's BTF from " KERNEL_BTF
			       ": mount /sys, or use a kernel built with CONFIG_DEBUG_INFO_BTF=y");
	if (!is_recent_enough(btf))
		return error_set(error, "Linux %s is too old: vmbpf needs 6.1 or later",
				 host.release);
	return 0;
}

struct btf *requirements_check(struct error *error)
{
	if (!has_privilege()) {
		error_set(error,
			  "no privilege to trace: run vmbpf as root, for example with sudo, or "
			  "with CAP_BPF and CAP_PERFMON");
		return NULL;
	}

	struct btf *btf = btf__parse_raw(KERNEL_BTF);

	if (check_kernel(btf, error) == 0)
		return btf;
	btf__free(btf);
	return NULL;
}

/*
 * libbpf 1.1 looks into modules for whatever the kernel's own types lack, and fails the load if it
 * may not. It tries only once for each object, so this has it try where a failure does no harm.
 */
void requirements_do_without_modules(struct bpf_object *object)
{
	if (!requirements_has_capability(CAP_SYS_ADMIN))
		bpf_program__set_attach_target(bpf_object__next_program(object, NULL), 0,
					       "no such function");
}

int requirements_explain(int error_number, const char *step, struct error *error)
{
	char lockdown[128];
	struct utsname host;

	host_read_line(lockdown, sizeof(lockdown), "/sys/kernel/security/lockdown");
	uname(&host);
	if (strstr(lockdown, "[confidentiality]"))
		return error_set(error, "the kernel's lockdown forbids reading its memory: boot "
					"with lockdown=integrity");
	if (error_number == EPERM)
		return error_set(
			error,
			"no privilege to %s: run vmbpf as root of the host, not of a user "
			"namespace, and allow bpf() and perf_event_open() in any seccomp profile",
			step);
	if (error_number == ENOMEM)
		return error_set(error,
				 "the kernel has too little memory to %s: try a smaller --buffer",
				 step);
	return error_set(error,
			 "cannot %s on Linux %s (%s): please report it, with the output of a run "
			 "with VMBPF_DEBUG=1",
			 step, host.release, strerror(error_number));
}
