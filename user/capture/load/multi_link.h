/* One link for all the uprobes of a file, which is newer than the headers that vmbpf builds with.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define UPROBE_MULTI_ATTACH_TYPE 48

/* The part of union bpf_attr for such a link. */
struct multi_link_request {
	uint32_t program, target, attach_type, flags;
	uint64_t path, offsets, reference_counters, cookies;
	uint32_t count, uprobe_flags, pid, padding;
};

/* Returns the link's descriptor, or -1 with errno set. */
int multi_link_create(struct multi_link_request request);
bool uprobes_have_multi_links(void);
