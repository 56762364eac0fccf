/* What each BPF program is needed for. */
#pragma once

#include "event/trace.h"

#define ALL_SOURCES (~0U)

struct program_role {
	const char *name;
	uint32_t sources;     /* any of which needs the program */
	enum loss_kind loses; /* when the kernel skips it; LOSS_KINDS for nothing */
};

/* Ends with an entry that has no name. */
extern const struct program_role program_roles[];

#define FOR_EACH_ROLE(role)                                                                        \
	for (const struct program_role *(role) = program_roles; (role)->name; (role)++)
