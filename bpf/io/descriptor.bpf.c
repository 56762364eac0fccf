/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/io/descriptor.h"
#include "bpf/core/name.h"

#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define MAX_DESCRIPTORS (1 << 22)

__u64 announced_descriptors[DESCRIPTOR_SLOTS];

/* A client's end has no name of its own, so it takes the server's. */
static __always_inline void describe_unix(struct socket_record *record,
					  const struct unix_sock *socket)
{
	if (!has_unix_sockets())
		return;

	const struct unix_address *address =
		PEEK(socket, addr) ?: PEEK((const struct unix_sock *)PEEK(socket, peer), addr);

	if (!address)
		return;
	record->path_length = PEEK(address, len) - sizeof(short);
	bpf_probe_read_kernel(record->path, sizeof(record->path),
			      (const void *)address->name + sizeof(short));
}

GLOBAL int describe_socket(struct socket_record *record, __u64 file)
{
	const struct sock *socket =
		PEEK((const struct socket *)PEEK((const struct file *)file, private_data), sk);
	const struct sock_common *common = &socket->__sk_common;

	if (!record)
		return 0;
	record->family = PEEK(common, skc_family);
	record->protocol = PEEK(socket, sk_protocol);
	record->local_port = PEEK(common, skc_num);
	record->remote_port = PEEK(common, skc_dport);
	record->path_length = 0;
	if (record->family == AF_INET) {
		*(__be32 *)record->local = PEEK(common, skc_rcv_saddr);
		*(__be32 *)record->remote = PEEK(common, skc_daddr);
	} else if (record->family == AF_INET6 && has_ipv6()) {
		bpf_probe_read_kernel(record->local, sizeof(record->local),
				      &common->skc_v6_rcv_saddr);
		bpf_probe_read_kernel(record->remote, sizeof(record->remote),
				      &common->skc_v6_daddr);
	} else if (record->family == AF_UNIX) {
		describe_unix(record, (const void *)socket);
	}
	return 0;
}

GLOBAL int send_socket(const struct descriptor_record *descriptor, __u64 file)
{
	if (!descriptor)
		return false;

	struct socket_record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record)
		return false;
	record->descriptor = *descriptor;
	record->descriptor.header.type = RECORD_SOCKET;
	describe_socket(record, file);
	ring_submit(record);
	return true;
}

static __always_inline bool send_file(const struct descriptor_record *descriptor,
				      const struct file *file)
{
	__u64 name_key = announce_file(file, PRIORITY_MAPPINGS);

	if (!name_key)
		return false;

	struct descriptor_record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record)
		return false;
	*record = *descriptor;
	record->name_key = name_key;
	ring_submit(record);
	return true;
}

GLOBAL int announce_descriptor(const struct thread *thread, __u32 fd, __u64 file_address,
			       bool opened)
{
	const struct file *file = (const void *)file_address;
	enum descriptor_kind kind = kind_of(file);
	__u64 identity = file_identity(file);
	struct descriptor_record descriptor = {
		.fd = (__s32)fd, .identity = identity, .kind = kind, .opened = opened
	};

	if (!thread)
		return false;
	record_begin(&descriptor, RECORD_DESCRIPTOR, thread->id);
	*descriptor_slot(thread, fd) = 0;
	if (kind == DESCRIPTOR_NET ? !send_socket(&descriptor, file_address)
				   : !send_file(&descriptor, file))
		return false;
	/* A new socket gets its addresses later, so it is announced again at its first use. */
	if (!opened || kind != DESCRIPTOR_NET)
		*descriptor_slot(thread, fd) = descriptor_stamp(thread, file);
	return true;
}

struct open_files {
	__u64 task, count;
};

GLOBAL int announce_next_file(struct open_files *files)
{
	if (!files || shared.request.position >= files->count)
		return STOP;

	const struct file *file = file_at((const void *)files->task, shared.request.position);

	if (file && kind_of(file) == DESCRIPTOR_DISK && !announce_file(file, PRIORITY_MAPPINGS))
		return STOP;
	shared.request.position++;
	return CONTINUE;
}
DEFINE_REPEATABLE(announce_next_file)

GLOBAL int announce_open_files(__u64 task)
{
	struct open_files files = {
		task, PEEK(PEEK(PEEK((const struct task_struct *)task, files), fdt), max_fds)
	};

	REPEAT(announce_next_file, &files, MAX_DESCRIPTORS);
	return shared.request.position >= files.count;
}
