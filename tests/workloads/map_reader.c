/*
 * Usage: map_reader
 *
 * Spends its time in searches of an empty BPF map of its own. During one, the kernel runs no perf
 * event's program on that CPU, even for a task that has preempted this one.
 */
#include <errno.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/steps.h"

int main(void)
{
	/* Static, because the kernel wants the unused bytes of each union to be zero. */
	static union bpf_attr hash, search;
	uint32_t position, key, value;

	hash.map_type = BPF_MAP_TYPE_HASH;
	hash.map_flags = BPF_F_NO_PREALLOC;
	hash.key_size = hash.value_size = sizeof(uint32_t);
	hash.max_entries = 1 << 19;
	search.batch.map_fd = syscall(SYS_bpf, BPF_MAP_CREATE, &hash, sizeof(hash));
	search.batch.out_batch = (uintptr_t)&position;
	search.batch.keys = (uintptr_t)&key;
	search.batch.values = (uintptr_t)&value;
	for (;;) {
		search.batch.count = 1;
		REQUIRE(syscall(SYS_bpf, BPF_MAP_LOOKUP_BATCH, &search, sizeof(search)) < 0 &&
			errno == ENOENT);
	}
}
