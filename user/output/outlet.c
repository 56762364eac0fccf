#include "output/outlet.h"

#include <poll.h>
#include <unistd.h>

#include "base/units.h"
#include "output/message.h"

#define BACKLOG_BYTES (64 * MIB)
#define STUCK_NS (2 * NS_PER_SECOND)

/* Standard error may be the very output that is stuck. */
static bool can_tell(void)
{
	return poll(&(struct pollfd){ STDERR_FILENO, POLLOUT, 0 }, 1, 0) > 0;
}

static void tell_full(void *context)
{
	const struct outlet *outlet = context;

	if (!outlet->trace_ended)
		message("%s is %s behind, so the trace must wait for it; events that are lost "
			"meanwhile will be counted",
			outlet->name, units_bytes(outlet->limit).text);
}

static int start(struct outlet *outlet, const struct spool_target *target, struct spool *leader,
		 struct error *error)
{
	outlet->spool = spool_create(&(struct spool_options){ .target = *target,
							      .limit = outlet->limit,
							      .on_full = tell_full,
							      .context = outlet,
							      .leader = leader });
	return outlet->spool
		       ? 0
		       : error_set_errno(error, "cannot start a thread to write %s", outlet->name);
}

int outlet_start(struct outlet *outlet, const struct spool_target *target, const char *name,
		 size_t extra_bytes, struct error *error)
{
	*outlet = (struct outlet){ .name = name, .limit = BACKLOG_BYTES + extra_bytes };
	return start(outlet, target, NULL, error);
}

static int write_to_stream(void *stream, const void *bytes, size_t size)
{
	return spool_write_all(fileno(stream), bytes, size);
}

int outlet_start_on(struct outlet *outlet, const struct output *output, struct spool *leader,
		    struct error *error)
{
	*outlet = (struct outlet){ .name = output->name,
				   .limit = BACKLOG_BYTES,
				   .paged = output->purpose == OUTPUT_REPORT &&
					    !S_ISREG(output->status.st_mode) &&
					    isatty(STDERR_FILENO) };
	return start(outlet,
		     &(struct spool_target){ .write = write_to_stream, .context = output->stream },
		     leader, error);
}

bool outlet_watch(struct outlet *outlet)
{
	if (!outlet->spool)
		return true;
	if (spool_stuck_ns(outlet->spool) < STUCK_NS) {
		outlet->warned = false;
	} else if (!outlet->warned && !outlet->paged && can_tell()) {
		outlet->warned = true;
		message("%s has been blocked for %s; the trace goes on, and up to %s can wait in "
			"memory",
			outlet->name, units_duration(STUCK_NS).text,
			units_bytes(outlet->limit).text);
	}
	return !spool_error(outlet->spool);
}

int outlet_finish(struct outlet *outlet)
{
	struct spool *spool = outlet->spool;

	if (!spool)
		return 0;
	fflush(spool_stream(spool));
	if (spool_await(spool, STUCK_NS) && !outlet->paged && can_tell())
		message("the trace has ended, and %s is still blocked; waiting for it (a third "
			"SIGINT or SIGTERM ends vmbpf, and loses the rest)",
			outlet->name);
	outlet->spool = NULL;
	return spool_destroy(spool);
}
