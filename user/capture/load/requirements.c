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

/* Distributions backport these, so the kernel's version says nothing. NULL if it has them all. */
static const char *missing_feature(const struct btf *btf)
{
	static const struct {
		const char *description, *type;
		uint32_t kind;
	} features[] = {
		{ "mappings in a maple tree", "maple_tree", BTF_KIND_STRUCT },
		{ "a BPF iterator over one process", "bpf_iter_task_type", BTF_KIND_ENUM },
		{ "bpf_loop()", "bpf_loop", BTF_KIND_FUNC },
	};

	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (btf__find_by_name_kind(btf, features[i].type, features[i].kind) <= 0)
			return features[i].description;
	return NULL;
}

static int check_kernel(const struct btf *btf, struct error *error)
{
	struct utsname host;

	uname(&host);
	if (!btf)
		return error_set(
			error, "cannot read the kernel's BTF from " KERNEL_BTF
			       ": mount /sys, or use a kernel built with CONFIG_DEBUG_INFO_BTF=y");
	if (missing_feature(btf))
		return error_set(
			error,
			"Linux %s lacks %s: use a kernel with the features of 6.1, such "
			"as Ubuntu 22.04's linux-generic-hwe-22.04 or the latest of RHEL 9",
			host.release, missing_feature(btf));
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
	if (error_number == EMFILE || error_number == ENFILE)
		return error_set(
			error,
			"too many open files to %s: raise the limit of %ld, as with ulimit -n 1024",
			step, sysconf(_SC_OPEN_MAX));
	if (error_number == ENOMEM)
		return error_set(error,
				 "the kernel has too little memory to %s: try a smaller --buffer",
				 step);
	return error_set(error,
			 "cannot %s on Linux %s (%s): please report it, with the output of a run "
			 "with VMBPF_DEBUG=1",
			 step, host.release, strerror(error_number));
}
