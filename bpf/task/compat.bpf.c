/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/task/compat.h"
#include "event/io.h"

/* From linux/ipc.h and linux/net.h, which need a C library. */
#define IPC_SHMAT 21
#define IPC_SHMDT 22
#define IPC_CALL_MASK 0xffff
#define SOCKET_CALL_LIMIT 21

/* By the first argument of socketcall. Those left out are not traced. */
static const struct socket_call {
	bool traced;
	__u8 call, argument_count;
} socket_calls[SOCKET_CALL_LIMIT + 1] = {
	[1] = { true, IO_CALL_SOCKET, 3 },     [5] = { true, IO_CALL_ACCEPT, 3 },
	[8] = { true, IO_CALL_SOCKETPAIR, 4 }, [9] = { true, IO_CALL_SENDTO, 4 },
	[10] = { true, IO_CALL_RECVFROM, 4 },  [11] = { true, IO_CALL_SENDTO, 4 },
	[12] = { true, IO_CALL_RECVFROM, 4 },  [16] = { true, IO_CALL_SENDMSG, 3 },
	[17] = { true, IO_CALL_RECVMSG, 3 },   [18] = { true, IO_CALL_ACCEPT4, 4 },
	[19] = { true, IO_CALL_RECVMMSG, 4 },  [20] = { true, IO_CALL_SENDMMSG, 4 },
};

static __always_inline void fetch_arguments(struct call *call, __u64 address, __u64 count)
{
	__u32 words[CALL_ARGUMENTS] = { 0 };

	bpf_probe_read_user(words, at_most(count, CALL_ARGUMENTS) * sizeof(*words),
			    (const void *)address);
	for (int i = 0; i < CALL_ARGUMENTS; i++)
		call->arguments[i] = words[i];
}

static __always_inline enum syscall_family unpack_socket_call(struct call *call)
{
	struct socket_call known = socket_calls[at_most(call->arguments[0], SOCKET_CALL_LIMIT)];

	call->which = known.call;
	fetch_arguments(call, call->arguments[1], known.argument_count);
	return known.traced ? FAMILY_IO : FAMILY_IGNORED;
}

static __always_inline enum syscall_family unpack_ipc(struct call *call)
{
	__u64 which = call->arguments[0] & IPC_CALL_MASK;

	call->which = which == IPC_SHMAT ? MAP_CALL_SHMAT : MAP_CALL_SHMDT;
	call->result_in_memory = which == IPC_SHMAT;
	call->arguments[0] = call->arguments[4];
	return which == IPC_SHMAT || which == IPC_SHMDT ? FAMILY_MAPPING : FAMILY_IGNORED;
}

GLOBAL int unpack_call(struct call *call)
{
	if (!call)
		return FAMILY_IGNORED;
	if (call->which == PACKED_SOCKET_CALL)
		return unpack_socket_call(call);
	if (call->which == PACKED_IPC)
		return unpack_ipc(call);
	call->which = MAP_CALL_MMAP;
	fetch_arguments(call, call->arguments[0], CALL_ARGUMENTS);
	return FAMILY_MAPPING;
}
