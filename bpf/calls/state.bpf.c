/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The state of the probes on functions. The ring and the shared state are the first object's. */
#include "bpf/calls/send.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct settings settings;
struct shared_state shared SEC(".data.shared");
struct ring_map ring SEC(".maps");

struct call_switches switches SEC(".data");
struct damage_map damaged_stacks SEC(".maps");
