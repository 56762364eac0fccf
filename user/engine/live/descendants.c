#include "engine/live/descendants.h"

#include "capture/ring/emit.h"
#include "host/procfs.h"

/* Each round finds the children that were born to processes which the last had yet to reach. */
#define MAX_ROUNDS 8

/* After the targets themselves. */
static pid_list list_family(const struct live_options *options)
{
	pid_list family = { 0 };

	for (size_t i = 0; i < options->pid_count; i++)
		ARRAY_PUSH(&family, options->pids[i]);
	if (family.count)
		family_add_descendants(&family);
	return family;
}

static bool is_listed(const pid_list *pids, uint32_t pid)
{
	ARRAY_FOR_EACH(listed, pids)
		if (*listed == pid)
			return true;
	return false;
}

static bool can_be_traced(uint32_t pid)
{
	return procfs_check_target((pid_t)pid, &(struct error){ 0 }) == 0;
}

int descendants_prepare(pid_list *prepared, struct capture *capture,
			const struct live_options *options, struct error *error)
{
	pid_list family = list_family(options);
	int status = 0;

	for (size_t i = options->pid_count; !status && i < family.count; i++) {
		uint32_t pid = family.items[i];

		if (is_listed(prepared, pid) || capture_has_process(capture, pid) ||
		    !can_be_traced(pid))
			continue;
		ARRAY_PUSH(prepared, pid);
		if (capture_prepare(capture, (pid_t)pid, error) && can_be_traced(pid))
			status = -1;
	}
	ARRAY_FREE(&family);
	return status;
}

void descendants_attach(pid_list *prepared, struct capture *capture,
			const struct live_options *options)
{
	struct error error;
	size_t attached = 0;

	for (int round = 0; round < MAX_ROUNDS && (!round || attached < prepared->count); round++) {
		for (; attached < prepared->count; attached++)
			capture_find(capture, (pid_t)prepared->items[attached]);
		capture_drain(capture);
		if (descendants_prepare(prepared, capture, options, &error))
			options->warn(error.message);
	}
}

void descendants_mention(struct capture *capture, const struct live_options *options)
{
	pid_list family = list_family(options);
	uint64_t count = 0;

	capture_drain(capture);
	for (size_t i = options->pid_count; i < family.count; i++)
		count += !capture_has_process(capture, family.items[i]) &&
			 can_be_traced(family.items[i]);
	ARRAY_FREE(&family);
	if (count)
		capture_emit(capture, &(struct event){ .type = EVENT_COUNTER,
						       .counter = { COUNTER_UNTRACED, count } });
}
