#include "capture/calls/uprobes.h"

#include <bpf/libbpf.h>

#include "base/cleanup.h"
#include "capture/calls/multi_link.h"

static uint64_t cookie_of(const struct site *site, uint32_t pid)
{
	union site_cookie cookie = site->cookie;

	cookie.pid = pid;
	return cookie.value;
}

static int attach_together(struct links *links, int program, const char *path,
			   const struct batch *batch, uint32_t pid, uint32_t thread)
{
	size_t count = batch->sites.count;
	AUTO_FREE uint64_t *offsets = xcalloc(count, sizeof(*offsets));
	AUTO_FREE uint64_t *cookies = xcalloc(count, sizeof(*cookies));

	for (size_t i = 0; i < count; i++) {
		offsets[i] = batch->sites.items[i].offset;
		cookies[i] = cookie_of(&batch->sites.items[i], pid);
	}

	int link = multi_link_create((struct multi_link_request){ .program = program,
								  .path = (uintptr_t)path,
								  .offsets = (uintptr_t)offsets,
								  .cookies = (uintptr_t)cookies,
								  .count = count,
								  .pid = thread });

	if (link < 0)
		return -1;
	ARRAY_PUSH(&links->descriptors, link);
	return 0;
}

static int attach_singly(struct links *links, int program, const char *path,
			 const struct batch *batch, uint32_t pid, uint32_t thread)
{
	ARRAY_FOR_EACH(site, &batch->sites) {
		struct event_probe probe = { "uprobe", path, site->offset, .pid = (int)thread };

		if (links_add_event(links, &probe, program, cookie_of(site, pid)))
			return -1;
	}
	return 0;
}

/* Entries go last, so that no call is seen to begin before its end can be. */
int uprobes_attach(struct links *links, const struct call_programs *programs, int file,
		   const struct batch *batch, uint32_t pid, uint32_t live_thread)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);
	struct batch ordered = { 0 };

	for (int entries = 0; entries <= 1; entries++)
		ARRAY_FOR_EACH(site, &batch->sites)
			if (!!(site->cookie.roles & SITE_ENTRY) == entries)
				ARRAY_PUSH(&ordered.sites, *site);

	int status = (programs->has_multi_links ? attach_together : attach_singly)(
		links, bpf_program__fd(programs->on_site), path, &ordered, pid, live_thread);

	ARRAY_FREE(&ordered.sites);
	return status;
}
