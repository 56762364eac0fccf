/* What each BPF program is needed for. */
#pragma once

#include "event/trace.h"

#define ALL_SOURCES (~0U)
#define LOSES_NOTHING LOSS_KINDS

/* How a program is backed up where it can be preempted; see bpf/core/understudy.h. */
enum backup {
	BACKUP_NONE,
	BACKUP_COUNTED,   /* its understudy counts each event that it takes on */
	BACKUP_BY_THREAD, /* each traced thread notices by itself what both have missed */
	IS_UNDERSTUDY,    /* of the program in the row before */
};

/* When a program is of use, beyond its sources. */
enum occasion_of_use {
	USED_ALWAYS,
	USED_WITH_SYSCALLS,
	USED_WITH_TRACED_EXITS, /* with system calls, where tracefs has an event for their exits */
	USED_WITH_RAW_EXITS,    /* where it has not */
	USED_WITH_LOCK,
	USED_FOR_ADVICE, /* with the lock, where madvise can do without that */
	USED_UNLESS_LIGHT,
	USED_IF_PRESENT, /* the trace loses little where the kernel lacks its hook */
	USED_FOR_CGROUP,
	USED_ON_DEMAND, /* it is loaded with the rest, and attached later */
};

struct program_role {
	const char *name;
	uint32_t sources;     /* any of which needs the program */
	enum loss_kind loses; /* when the kernel skips it */
	enum backup backup;
	enum occasion_of_use use;
};

/* In the order of attaching. It ends with an entry that has no name. */
extern const struct program_role program_roles[];

#define FOR_EACH_ROLE(role)                                                                        \
	for (const struct program_role *(role) = program_roles; (role)->name; (role)++)
