#include "engine/live/threads.h"

#include <errno.h>
#include <signal.h>

#include "base/cleanup.h"

static bool has_vanished(uint32_t pid, uint32_t tid)
{
	return tid != pid && tgkill((pid_t)pid, (pid_t)tid, 0) && errno == ESRCH;
}

void threads_end_vanished(struct capture *capture, const struct model *mirror, uint32_t pid)
{
	size_t count;
	AUTO_FREE uint32_t *tids = mirror_list_threads(mirror, pid, &count);
	size_t vanished = 0;

	for (size_t i = 0; i < count; i++)
		if (has_vanished(pid, tids[i]))
			tids[vanished++] = tids[i];
	if (!vanished)
		return;
	/* The ring may still hold a thread's last records, and even its exit. */
	capture_drain(capture);
	for (size_t i = 0; i < vanished; i++)
		if (mirror_has_thread(mirror, pid, tids[i]))
			capture_end_thread(capture, pid, tids[i]);
}
