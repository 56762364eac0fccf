/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/io/demand.h"

#include <linux/mman.h>

#include "event/io.h"

#define MAX_VECTORS 1024
#define AT_POSITION (~0ULL)
#define NO_LIMIT (~0ULL)

struct vector_sum {
	__u64 vector, word_bytes, bytes;
};

GLOBAL int add_vector(struct vector_sum *sum)
{
	__u32 length = 0; /* no call moves more */

	if (!sum)
		return STOP;
	bpf_probe_read_user(&length, sizeof(length), (const void *)(sum->vector + sum->word_bytes));
	sum->vector += 2 * sum->word_bytes;
	sum->bytes += length;
	return CONTINUE;
}
DEFINE_REPEATABLE(add_vector)

static __always_inline __u64 vector_bytes(const struct call *call)
{
	struct vector_sum sum = { call->arguments[1], call->compat ? sizeof(__u32) : sizeof(__u64),
				  0 };

	REPEAT(add_vector, &sum, MIN(call->arguments[2], MAX_VECTORS));
	return sum.bytes;
}

static __always_inline __u64 offset_at(__u64 pointer)
{
	__u64 offset = AT_POSITION;

	if (pointer)
		bpf_probe_read_user(&offset, sizeof(offset), (const void *)pointer);
	return offset;
}

static __always_inline __u64 end_of(const struct thread *thread, __u64 offset, __u64 bytes)
{
	__u64 position = PEEK((const struct file *)thread->call_memo, f_pos);

	return (offset == AT_POSITION ? position : offset) + bytes;
}

static __always_inline __u64 end_of_io_call(const struct thread *thread)
{
	const struct call *call = &thread->call;
	const __u64 *arguments = call->arguments;
	__u64 offset = call->compat ? arguments[3] | arguments[4] << 32 : arguments[3];

	switch (call->which) {
	case IO_CALL_READ:
		return end_of(thread, AT_POSITION, arguments[2]);
	case IO_CALL_PREAD64:
		return end_of(thread, offset, arguments[2]);
	case IO_CALL_READV:
		return end_of(thread, AT_POSITION, vector_bytes(call));
	case IO_CALL_PREADV:
	case IO_CALL_PREADV2:
		return end_of(thread, offset, vector_bytes(call));
	case IO_CALL_SENDFILE:
		return end_of(thread, offset_at(arguments[2]), arguments[3]);
	case IO_CALL_SPLICE:
	case IO_CALL_COPY_FILE_RANGE:
		return end_of(thread, offset_at(arguments[1]), arguments[4]);
	default:
		return NO_LIMIT;
	}
}

GLOBAL __u64 demand_end(const struct thread *thread)
{
	if (!thread)
		return NO_LIMIT;
	if (thread->call_family == FAMILY_IO)
		return end_of_io_call(thread);

	bool advises = thread->call_family == FAMILY_MAPPING &&
		       thread->call.which == MAP_CALL_MADVISE &&
		       thread->call.arguments[2] == MADV_WILLNEED;

	return advises || thread->call_family == FAMILY_PREFETCH ? 0 : NO_LIMIT;
}

GLOBAL int follows_readahead_mark(struct thread *thread, __u64 folio_address, __u32 bytes)
{
	const struct folio *folio = (const void *)folio_address;
	__u64 start = mix(0, (__u64)PEEK(folio, mapping)) + folio_offset(folio);

	if (!thread || (!FOLIO_HAS(folio, PG_readahead) && start != thread->readahead_end))
		return false;
	thread->readahead_end = start + bytes;
	return true;
}
