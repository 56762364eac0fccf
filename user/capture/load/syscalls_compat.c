/* The numbers of 32-bit x86 calls, which cannot share a file with those of 64-bit ones. */
#include "capture/load/syscalls.h"

#ifdef __x86_64__

#include <asm/unistd_32.h>

#include "base/macros.h"
#include "capture/load/syscall_numbers.h"

/* These come second, so that the old mmap replaces the usual one. */
static const struct numbered_call own_calls[] = {
	{ __NR_mmap, SOURCE_MAPPINGS, { FAMILY_PACKED, PACKED_MMAP } },
	{ __NR_ipc, SOURCE_MAPPINGS, { FAMILY_PACKED, PACKED_IPC } },
	{ __NR_socketcall, SOURCE_FILES, { FAMILY_PACKED, PACKED_SOCKET_CALL } },
	MAPPING_CALL(mmap2, MMAP),
	IO_CALL(fcntl64, FCNTL),
	IO_CALL(sendfile64, SENDFILE),
	IO_CALL(recvmmsg_time64, RECVMMSG),
};

static void add_rules(struct syscall_rules *rules, const struct numbered_call *calls, size_t count,
		      uint32_t sources)
{
	for (size_t i = 0; i < count; i++)
		if (is_wanted(&calls[i], sources))
			rules[calls[i].number].compat = calls[i].rule;
}

void syscalls_fill_compat_rules(struct syscall_rules rules[SYSCALL_LIMIT], uint32_t sources)
{
	add_rules(rules, usual_calls, ARRAY_SIZE(usual_calls), sources);
	add_rules(rules, own_calls, ARRAY_SIZE(own_calls), sources);
}

#else

/* 32-bit Arm calls are not traced. The audit finds what they change. */
void syscalls_fill_compat_rules(struct syscall_rules rules[SYSCALL_LIMIT], uint32_t sources)
{
	(void)rules;
	(void)sources;
}

#endif
