#include "capture/calls/programs.h"

#include <bpf/libbpf.h>
#include <sys/mman.h>

#include "capture/load/skeleton.h"

#include "calls.skel.h"
#include "capture/load/multi_link.h"
#include "capture/load/debug.h"
#include "capture/load/requirements.h"
#include "probes.skel.h"

static int share_state(struct calls_bpf *skeleton, const struct probes_bpf *first)
{
	_Static_assert(offsetof(struct probes_bpf__bss, shared) == 0 &&
			       sizeof(*skeleton->bss) <= sizeof(*first->bss),
		       "both objects must find the shared state at the start of .bss");

	skeleton->rodata->settings = first->rodata->settings;
	/* An fentry program is loaded from bare instructions, which cannot call into the kernel. */
	skeleton->rodata->settings.has_direct_loads = false;
	return bpf_map__reuse_fd(skeleton->maps.ring, bpf_map__fd(first->maps.ring))
		       ?: bpf_map__reuse_fd(skeleton->maps.bss, bpf_map__fd(first->maps.bss));
}

/* The skeleton's own load would map all of the larger .bss over the room that it has for ours. */
static int load(struct calls_bpf *skeleton)
{
	if (bpf_object__load(skeleton->obj))
		return -1;

	const void *data = mmap(skeleton->data, sizeof(*skeleton->data), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_FIXED, bpf_map__fd(skeleton->maps.data), 0);

	return data == MAP_FAILED ? -1 : calls_bpf__attach(skeleton);
}

int call_programs_load(struct call_programs *programs, const struct probes *first,
		       bool for_user_code, struct error *error)
{
	struct calls_bpf *skeleton = programs->skeleton = calls_bpf__open();

	if (!skeleton || share_state(skeleton, first->skeleton))
		return requirements_explain(errno, "open the probes on functions", error);
	requirements_do_without_modules(skeleton->obj);
	programs->has_multi_links = uprobes_have_multi_links();
	if (programs->has_multi_links)
		bpf_program__set_expected_attach_type(skeleton->progs.on_site,
						      UPROBE_MULTI_ATTACH_TYPE);
	bpf_program__set_autoload(skeleton->progs.on_new_code, for_user_code);
	bpf_program__set_autoload(skeleton->progs.on_new_child, for_user_code);
	bpf_program__set_autoload(skeleton->progs.on_new_program, for_user_code);
	if (load(skeleton))
		return requirements_explain(errno, "load the probes on functions", error);
	debug_report_verified(skeleton->obj);
	programs->switches = &skeleton->data->switches;
	programs->probed_code = bpf_map__fd(skeleton->maps.probed_code);
	programs->on_site = skeleton->progs.on_site;
	programs->on_kernel_entry = skeleton->progs.on_kernel_entry;
	programs->on_kernel_exit = skeleton->progs.on_kernel_exit;
	return 0;
}

void call_programs_unload(struct call_programs *programs)
{
	calls_bpf__destroy(programs->skeleton);
}
