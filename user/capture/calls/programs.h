/* The BPF object for functions, which shares the ring and the state of the first. */
#pragma once

#include "bpf/calls/control.h"
#include "capture/load/probes.h"

struct call_programs {
	struct calls_bpf *skeleton;
	struct call_switches *switches;
	struct probe_map probed_code; /* from a pid to its struct probed_ranges */
	bool has_multi_links;         /* one link takes all the uprobes of a file, from Linux 6.6 */
	struct bpf_program *on_site, *on_kernel_entry, *on_kernel_exit;
};

/* With @for_user_code, it also starts to send a record whenever a target gets new code. */
int call_programs_load(struct call_programs *programs, const struct probes *first,
		       bool for_user_code, struct error *error);
void call_programs_unload(struct call_programs *programs);
