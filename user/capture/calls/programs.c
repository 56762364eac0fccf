#include "capture/calls/programs.h"

#include <bpf/libbpf.h>

#include "capture/load/skeleton.h"

#include "calls.skel.h"
#include "capture/load/debug.h"
#include "capture/load/multi_link.h"
#include "capture/load/requirements.h"
#include "probes.skel.h"

static int share_state(struct calls_bpf *skeleton, const struct probes_bpf *first)
{
	skeleton->rodata->settings = first->rodata->settings;
	return bpf_map__reuse_fd(skeleton->maps.ring, bpf_map__fd(first->maps.ring))
		       ?: bpf_map__reuse_fd(skeleton->maps.data_shared,
					    bpf_map__fd(first->maps.data_shared));
}

int call_programs_load(struct call_programs *programs, const struct probes *first,
		       bool for_user_code, struct error *error)
{
	struct calls_bpf *skeleton = programs->skeleton = calls_bpf__open();

	if (!skeleton || share_state(skeleton, first->skeleton))
		return requirements_explain(errno, "open the probes on functions", error);
	requirements_do_without_modules(skeleton->obj);
	programs->has_multi_links = first->uses_multi_links;
	if (programs->has_multi_links)
		bpf_program__set_expected_attach_type(skeleton->progs.on_site,
						      UPROBE_MULTI_ATTACH_TYPE);
	bpf_program__set_autoload(skeleton->progs.on_new_code, for_user_code);
	bpf_program__set_autoload(skeleton->progs.on_new_child, for_user_code);
	bpf_program__set_autoload(skeleton->progs.on_new_program, for_user_code);
	if (calls_bpf__load(skeleton) || calls_bpf__attach(skeleton))
		return requirements_explain(errno, "load the probes on functions", error);
	debug_report_verified(skeleton->obj);
	programs->switches = &skeleton->data->switches;
	programs->probed_code = PROBE_MAP(skeleton, probed_code, first->shared);
	programs->on_site = skeleton->progs.on_site;
	programs->on_kernel_entry = skeleton->progs.on_kernel_entry;
	programs->on_kernel_exit = skeleton->progs.on_kernel_exit;
	return 0;
}

void call_programs_unload(struct call_programs *programs)
{
	calls_bpf__destroy(programs->skeleton);
}
