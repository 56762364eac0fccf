#include "capture/calls/links.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "host/machine.h"

#define RETURN_PROBE_CONFIG 1
#define MOST_CLOSED_AT_ONCE 4

static int source_type(const char *source)
{
	char line[16];

	return host_read_line(line, sizeof(line), "/sys/bus/event_source/devices/%s/type", source)
		       ? (int)strtol(line, NULL, 10)
		       : -1;
}

bool links_have_source(const char *source)
{
	return source_type(source) >= 0;
}

int links_add_event(struct links *links, const struct event_probe *probe, int program,
		    uint64_t cookie)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = source_type(probe->source),
		.config = probe->on_return ? RETURN_PROBE_CONFIG : 0,
		.config1 = (uintptr_t)probe->place,
		.config2 = probe->offset,
	};
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	/* The program runs on every CPU, whichever the event is for. The link keeps the event. */
	AUTO_CLOSE int event = (int)syscall(SYS_perf_event_open, &attributes, probe->pid,
					    probe->pid < 0 ? 0 : -1, -1, PERF_FLAG_FD_CLOEXEC);
	int link = event < 0 ? -1 : bpf_link_create(program, event, BPF_PERF_EVENT, &options);

	if (link < 0)
		return -1;
	ARRAY_PUSH(&links->descriptors, link);
	return 0;
}

void links_move(struct links *to, struct links *from)
{
	ARRAY_FOR_EACH(descriptor, &from->descriptors)
		ARRAY_PUSH(&to->descriptors, *descriptor);
	ARRAY_FREE(&from->descriptors);
}

void links_close(struct links *from)
{
	ARRAY_FOR_EACH(descriptor, &from->descriptors)
		close(*descriptor);
	ARRAY_FREE(&from->descriptors);
}

static void *close_until_stopped(void *context)
{
	struct closer *closer = context;
	struct links *links = &closer->closing;

	while (links->descriptors.count && !__atomic_load_n(&closer->should_stop, __ATOMIC_RELAXED))
		close(links->descriptors.items[--links->descriptors.count]);
	return NULL;
}

void closer_poll(struct closer *closer)
{
	if (closer->is_running && pthread_tryjoin_np(closer->thread, NULL))
		return;
	links_move(&closer->closing, &closer->waiting);
	closer->is_running =
		closer->closing.descriptors.count &&
		pthread_create(&closer->thread, NULL, close_until_stopped, closer) == 0;
}

static int compare_descriptors(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

/* Keeps nothing else open, such as a pipe that someone waits on. Its exit closes the links. */
__attribute__((noreturn)) static void outlast_parent(struct links *links, int parent_is_done)
{
	unsigned next = 0;
	char nothing;

	prctl(PR_SET_NAME, "vmbpf-detach");
	ARRAY_FOR_EACH(kept, &links->descriptors) {
		if ((unsigned)*kept > next)
			close_range(next, *kept - 1, 0);
		next = *kept + 1;
	}
	close_range(next, ~0U, 0);
	_exit(TEMP_FAILURE_RETRY(read(parent_is_done, &nothing, 1)) != 0);
}

/* Only the last close of a descriptor waits for the kernel. */
void closer_finish(struct closer *closer)
{
	struct links *links = &closer->closing;
	int ends[2];

	__atomic_store_n(&closer->should_stop, true, __ATOMIC_RELAXED);
	if (closer->is_running)
		pthread_join(closer->thread, NULL);
	links_move(links, &closer->waiting);
	if (links->descriptors.count <= MOST_CLOSED_AT_ONCE || pipe2(ends, O_CLOEXEC)) {
		links_close(links);
		return;
	}
	ARRAY_PUSH(&links->descriptors, ends[0]);
	ARRAY_SORT(&links->descriptors, compare_descriptors);
	if (fork() == 0)
		outlast_parent(links, ends[0]);
	links_close(links);
	close(ends[1]);
}
