/* Probes on kernel functions: fentry and fexit where the kernel allows them, or else kprobes. */
#pragma once

#include "capture/calls/links.h"
#include "capture/calls/programs.h"
#include "capture/calls/wishes.h"

#define MAX_KERNEL_FUNCTIONS 64

struct kernel_function {
	char *name, *module;
	struct wish *wish;
	bool is_global;
};

/* A zeroed one has none. */
struct kernel_probes {
	ARRAY(struct kernel_function) matches;
	struct links links;
	struct links programs; /* those loaded for one function each */
	bool is_forbidden;     /* the kernel allows neither kind */
};

/* Also settles which of the wishes are the kernel's. */
int kernel_probes_find(struct kernel_probes *probes, struct wishes *wishes, struct error *error);
void kernel_probes_attach(struct kernel_probes *probes, struct wishes *wishes,
			  const struct call_programs *programs);
void kernel_probes_release(struct kernel_probes *probes, struct closer *closer);

/* How often the kernel has skipped one. */
uint64_t kernel_probes_misses(const struct kernel_probes *probes,
			      const struct call_programs *programs);
