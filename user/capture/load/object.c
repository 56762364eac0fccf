#include "capture/load/object.h"

#include <bpf/btf.h>

#include "base/alloc.h"
#include "bpf/core/control.h"
#include "capture/load/skeleton.h"

#include "direct_probes.skel.h"
#include "probes.skel.h"

/* The builds differ only in their instructions, and a skeleton finds its parts by name. */
struct probes_bpf *object_open(const struct btf *kernel)
{
	struct probes_bpf *object = NEW(struct probes_bpf);
	int status = probes_bpf__create_skeleton(object);

	if (!status && btf__find_by_name_kind(kernel, "bpf_rdonly_cast", BTF_KIND_FUNC) > 0)
		object->skeleton->data =
			(void *)direct_probes_bpf__elf_bytes(&object->skeleton->data_sz);
	status = status ?: bpf_object__open_skeleton(object->skeleton, NULL);
	if (!status)
		return object;
	probes_bpf__destroy(object);
	errno = -status;
	return NULL;
}
