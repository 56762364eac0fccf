#include "capture/load/multi_link.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/macros.h"

int multi_link_create(struct multi_link_request request)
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

	if (program < 0 || multi_link_create(request) >= 0 || errno != EBADF)
		return false;
	request.pid = UINT32_MAX;
	return multi_link_create(request) < 0 && errno == EINVAL;
}
