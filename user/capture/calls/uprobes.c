#include "capture/calls/uprobes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/syscall.h>

#include "base/cleanup.h"

/* The part of union bpf_attr for such a link. */
struct multi_link_request {
	uint32_t program, target, attach_type, flags;
	uint64_t path, offsets, reference_counters, cookies;
	uint32_t count, uprobe_flags, pid, padding;
};

static int create_multi_link(struct multi_link_request request)
{
	request.attach_type = UPROBE_MULTI_ATTACH_TYPE;
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

/*
 * A kernel that has them finds fault with the path. At first they fired in a process's main thread
 * only; the commit that mended that (46ba0e49b642) also has a negative pid refused before the path.
 */
bool uprobes_have_multi_links(void)
{
	const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					    { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = UPROBE_MULTI_ATTACH_TYPE);
	AUTO_CLOSE int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "Dual BSD/GPL", nothing,
					       ARRAY_SIZE(nothing), &options);
	const uint64_t offset = 0;
	struct multi_link_request request = { .program = program,
					      .path = (uintptr_t)"/",
					      .offsets = (uintptr_t)&offset,
					      .count = 1 };

	if (program < 0 || create_multi_link(request) >= 0 || errno != EBADF)
		return false;
	request.pid = UINT32_MAX;
	return create_multi_link(request) < 0 && errno == EINVAL;
}

static uint64_t cookie_of(const struct site *site, uint32_t pid)
{
	union site_cookie cookie = site->cookie;

	cookie.pid = pid;
	return cookie.value;
}

static int attach_together(struct links *links, int program, const char *path,
			   const struct batch *batch, uint32_t pid)
{
	size_t count = batch->sites.count;
	AUTO_FREE uint64_t *offsets = xcalloc(count, sizeof(*offsets));
	AUTO_FREE uint64_t *cookies = xcalloc(count, sizeof(*cookies));

	for (size_t i = 0; i < count; i++) {
		offsets[i] = batch->sites.items[i].offset;
		cookies[i] = cookie_of(&batch->sites.items[i], pid);
	}

	int link = create_multi_link((struct multi_link_request){ .program = program,
								  .path = (uintptr_t)path,
								  .offsets = (uintptr_t)offsets,
								  .cookies = (uintptr_t)cookies,
								  .count = count,
								  .pid = pid });

	if (link < 0)
		return -1;
	ARRAY_PUSH(&links->descriptors, link);
	return 0;
}

static int attach_singly(struct links *links, int program, const char *path,
			 const struct batch *batch, uint32_t pid)
{
	ARRAY_FOR_EACH(site, &batch->sites) {
		struct event_probe probe = { "uprobe", path, site->offset, .pid = (int)pid };

		if (links_add_event(links, &probe, program, cookie_of(site, pid)))
			return -1;
	}
	return 0;
}

/* Entries go last, so that no call is seen to begin before its end can be. */
int uprobes_attach(struct links *links, const struct call_programs *programs, int file,
		   const struct batch *batch, uint32_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);
	struct batch ordered = { 0 };

	for (int entries = 0; entries <= 1; entries++)
		ARRAY_FOR_EACH(site, &batch->sites)
			if (!!(site->cookie.roles & SITE_ENTRY) == entries)
				ARRAY_PUSH(&ordered.sites, *site);

	int status = (programs->has_multi_links ? attach_together : attach_singly)(
		links, bpf_program__fd(programs->on_site), path, &ordered, pid);

	ARRAY_FREE(&ordered.sites);
	return status;
}
