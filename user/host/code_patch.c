#include "host/code_patch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/procfs.h"

struct code_patcher code_patcher_open(uint32_t thread)
{
	return (struct code_patcher){ thread, .memory = procfs_open(thread, "mem", O_RDWR) };
}

/* The wait takes nothing away, as the thread may be a launched command that has just died. */
static void seize(struct code_patcher *patcher)
{
	siginfo_t stop = { 0 };

	patcher->is_seized = ptrace(PTRACE_SEIZE, patcher->thread, 0, 0) == 0;
	if (!patcher->is_seized || ptrace(PTRACE_INTERRUPT, patcher->thread, 0, 0))
		return;
	TEMP_FAILURE_RETRY(
		waitid(P_PID, patcher->thread, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL));
	if (stop.si_code == CLD_TRAPPED && stop.si_status < NSIG)
		patcher->pending_signal = stop.si_status;
}

/* Hardened kernels, such as Debian's 7.x, let only a debugger write to read-only pages. */
static bool write_as_debugger(struct code_patcher *patcher, uint64_t address, const void *bytes,
			      size_t size)
{
	uint64_t within = address % sizeof(long);
	long word;

	if (!patcher->is_seized)
		seize(patcher);
	if (pread(patcher->memory, &word, sizeof(word), (off_t)(address - within)) != sizeof(word))
		return false;
	memcpy((char *)&word + within, bytes, size);
	return ptrace(PTRACE_POKETEXT, patcher->thread, address - within, word) == 0;
}

bool code_patcher_write(struct code_patcher *patcher, uint64_t address, const void *bytes,
			size_t size)
{
	return pwrite(patcher->memory, bytes, size, (off_t)address) > 0 ||
	       write_as_debugger(patcher, address, bytes, size);
}

void code_patcher_close(struct code_patcher *patcher)
{
	if (patcher->is_seized)
		ptrace(PTRACE_DETACH, patcher->thread, 0, (long)patcher->pending_signal);
	if (patcher->memory >= 0)
		close(patcher->memory);
}
