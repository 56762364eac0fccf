#include "capture/calls/uprobes.h"

#include <bpf/libbpf.h>

#include "base/cleanup.h"
#include "capture/load/multi_link.h"

static uint64_t cookie_of(const struct site *site, uint32_t pid)
{
	union site_cookie cookie = site->cookie;

	cookie.pid = pid;
	return cookie.value;
}

static int attach_together(struct links *links, const struct uprobe_set *set, const char *path)
{
	int link = multi_link_create(
		(struct multi_link_request){ .program = set->program,
					     .path = (uintptr_t)path,
					     .offsets = (uintptr_t)set->offsets.items,
					     .cookies = (uintptr_t)set->cookies.items,
					     .count = set->offsets.count,
					     .uprobe_flags = set->on_return,
					     .pid = set->live_thread });

	if (link < 0)
		return -1;
	ARRAY_PUSH(&links->descriptors, link);
	return 0;
}

static int attach_singly(struct links *links, const struct uprobe_set *set, const char *path)
{
	for (size_t i = 0; i < set->offsets.count; i++) {
		struct event_probe probe = { "uprobe", path, set->offsets.items[i], set->on_return,
					     (int)set->live_thread };

		if (links_add_event(links, &probe, set->program, set->cookies.items[i]))
			return -1;
	}
	return 0;
}

void uprobe_set_add(struct uprobe_set *set, uint64_t offset, uint64_t cookie)
{
	ARRAY_PUSH(&set->offsets, offset);
	ARRAY_PUSH(&set->cookies, cookie);
}

int uprobe_set_attach(struct uprobe_set *set, struct links *links, bool together)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", set->file);
	int status = set->offsets.count
			     ? (together ? attach_together : attach_singly)(links, set, path)
			     : 0;

	ARRAY_FREE(&set->offsets);
	ARRAY_FREE(&set->cookies);
	return status;
}

/* Entries go last, so that no call is seen to begin before its end can be. */
int uprobes_attach(struct links *links, const struct call_programs *programs, int file,
		   const struct batch *batch, uint32_t pid, uint32_t live_thread)
{
	struct uprobe_set set = { bpf_program__fd(programs->on_site), file, live_thread,
				  .on_return = false };

	for (int entries = 0; entries <= 1; entries++)
		ARRAY_FOR_EACH(site, &batch->sites)
			if (!!(site->cookie.roles & SITE_ENTRY) == entries)
				uprobe_set_add(&set, site->offset, cookie_of(site, pid));
	return uprobe_set_attach(&set, links, programs->has_multi_links);
}
