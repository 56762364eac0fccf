/*
 * The traced system calls by number. Include it after the header that has the __NR_ constants of
 * one calling convention.
 */
#pragma once

#include "bpf/core/control.h"
#include "event/event.h"

#define NO_SUCH_CALL (-1)

/* Newer than the oldest supported headers. New calls have one number on every architecture. */
#ifndef __NR_map_shadow_stack
#define __NR_map_shadow_stack 453
#endif
#ifndef __NR_mseal
#define __NR_mseal 462
#endif

/* Old calls that newer architectures do without. */
#ifndef __NR_open
#define __NR_open NO_SUCH_CALL
#define __NR_creat NO_SUCH_CALL
#define __NR_pipe NO_SUCH_CALL
#define __NR_dup2 NO_SUCH_CALL
#define __NR_arch_prctl NO_SUCH_CALL
#endif
#ifndef __NR_accept
#define __NR_accept NO_SUCH_CALL
#endif

struct numbered_call {
	int number;
	uint32_t source; /* what it is traced for */
	struct syscall_rule rule;
};

#define MAPPING_CALL(name, call)                                                                   \
	{                                                                                          \
		__NR_##name, SOURCE_MAPPINGS,                                                      \
		{                                                                                  \
			FAMILY_MAPPING, MAP_CALL_##call                                            \
		}                                                                                  \
	}
#define IO_CALL(name, call)                                                                        \
	{                                                                                          \
		__NR_##name, SOURCE_FILES,                                                         \
		{                                                                                  \
			FAMILY_IO, IO_CALL_##call                                                  \
		}                                                                                  \
	}
#define LISTED_IO_CALL(constant, name, class) IO_CALL(name, constant),

static const struct numbered_call usual_calls[] = {
	MAPPING_CALL(mmap, MMAP),
	MAPPING_CALL(munmap, MUNMAP),
	MAPPING_CALL(mprotect, MPROTECT),
	MAPPING_CALL(pkey_mprotect, MPROTECT),
	MAPPING_CALL(brk, BRK),
	MAPPING_CALL(mremap, MREMAP),
	MAPPING_CALL(madvise, MADVISE),
	MAPPING_CALL(mlock, MLOCK),
	MAPPING_CALL(mlock2, MLOCK),
	MAPPING_CALL(munlock, MUNLOCK),
	MAPPING_CALL(mlockall, MLOCKALL),
	MAPPING_CALL(munlockall, MUNLOCKALL),
	MAPPING_CALL(shmat, SHMAT),
	MAPPING_CALL(shmdt, SHMDT),
	MAPPING_CALL(mbind, MBIND),
	MAPPING_CALL(set_mempolicy_home_node, MBIND),
	MAPPING_CALL(mseal, MSEAL),
	MAPPING_CALL(remap_file_pages, REMAP_FILE_PAGES),
	MAPPING_CALL(prctl, PRCTL),
	MAPPING_CALL(arch_prctl, PRCTL),
	MAPPING_CALL(io_setup, IO_SETUP),
	MAPPING_CALL(io_destroy, IO_DESTROY),
	MAPPING_CALL(process_madvise, PROCESS_MADVISE),
	MAPPING_CALL(map_shadow_stack, MAP_SHADOW_STACK),
	MAPPING_CALL(ioctl, USERFAULTFD),
	{ __NR_exit_group, SOURCE_MAPPINGS, { FAMILY_EXIT, 0 } },
	{ __NR_fadvise64, SOURCE_BLOCK, { FAMILY_PREFETCH, 0 } },
	{ __NR_readahead, SOURCE_BLOCK, { FAMILY_PREFETCH, 0 } },
	IO_CALL_LIST(LISTED_IO_CALL)
};

static inline bool is_wanted(const struct numbered_call *call, uint32_t sources)
{
	return call->number != NO_SUCH_CALL && call->source & sources;
}
