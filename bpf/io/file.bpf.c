/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* System calls that open, read, write, sync and close descriptors. */
#include "bpf/io/file.h"
#include "bpf/io/descriptor.h"
#include "bpf/task/call.h"

#include <linux/close_range.h>

#define MAX_MESSAGES 1024
/* struct mmsghdr is eight words, of which the last starts with msg_len. */
#define MESSAGE_WORDS 8

static const __u8 classes[IO_CALLS + 1] = {
#define IO_CALL_CLASS(constant, name, class) IO_CLASS_##class,
	IO_CALL_LIST(IO_CALL_CLASS)
#undef IO_CALL_CLASS
		IO_CLASSES,
};

static __always_inline enum io_class class_of(const struct call *call)
{
	return classes[at_most(call->which, IO_CALLS)];
}

/* The descriptor that a call acts on; for a transfer, the one that it reads. */
static __always_inline __s32 subject_of(const struct call *call)
{
	if (class_of(call) == IO_CLASS_OPEN || call->which == IO_CALL_SYNC ||
	    call->which == IO_CALL_MSYNC || call->which == IO_CALL_CLOSE_RANGE)
		return NO_DESCRIPTOR;
	return (__s32)(call->which == IO_CALL_SENDFILE ? call->arguments[1] : call->arguments[0]);
}

static __always_inline __s32 output_of(const struct call *call)
{
	if (class_of(call) != IO_CLASS_TRANSFER)
		return NO_DESCRIPTOR;
	if (call->which == IO_CALL_TEE)
		return (__s32)call->arguments[1];
	return (__s32)(call->which == IO_CALL_SENDFILE ? call->arguments[0] : call->arguments[2]);
}

/* At the entry, because the call may close the descriptor, and its block I/O needs the name. */
GLOBAL int io_call_enter(struct thread *thread)
{
	if (!thread)
		return 0;

	struct call *call = &thread->call;

	if (class_of(call) == IO_CLASS_TRANSFER)
		use_descriptor(thread, output_of(call));
	thread->call_memo = (__u64)use_descriptor(thread, subject_of(call));
	if (call->which == IO_CALL_VMSPLICE &&
	    !(PEEK((const struct file *)thread->call_memo, f_mode) & FMODE_WRITE))
		call->which = IO_CALL_VMSPLICE_READ;
	return 0;
}

GLOBAL int io_notice_call(struct thread *thread)
{
	if (!thread || (settings.by_syscalls && captures(SOURCE_FILES)) || thread->counted_in_call)
		return 0;
	thread->call_family = peek_call(thread);
	if (thread->call_family != FAMILY_IO)
		return 0;

	const struct file *file = file_at(bpf_get_current_task_btf(), subject_of(&thread->call));

	thread->call_memo = (__u64)file;
	if (file && kind_of(file) == DESCRIPTOR_DISK)
		announce_file(file, PRIORITY_ACTIVITY);
	return 0;
}

GLOBAL __u64 file_of_call(const struct thread *thread, bool written)
{
	if (!thread || thread->call_family != FAMILY_IO)
		return 0;
	if (written && class_of(&thread->call) == IO_CLASS_TRANSFER)
		return (__u64)file_at(bpf_get_current_task_btf(), output_of(&thread->call));
	return thread->call_memo;
}

GLOBAL int announce_opened(const struct thread *thread, __u32 fd)
{
	const struct file *file = file_at(bpf_get_current_task_btf(), fd);

	return file ? announce_descriptor(thread, fd, (__u64)file, true) : 0;
}

/* Returns the descriptor that the call made, or the first of two. */
GLOBAL int finish_open(const struct thread *thread)
{
	__s32 pair[2] = { NO_DESCRIPTOR, NO_DESCRIPTOR };

	if (!thread)
		return NO_DESCRIPTOR;

	const struct call *call = &thread->call;

	if (call->which == IO_CALL_PIPE || call->which == IO_CALL_PIPE2 ||
	    call->which == IO_CALL_SOCKETPAIR) {
		bpf_probe_read_user(pair, sizeof(pair),
				    (const void *)(call->which == IO_CALL_SOCKETPAIR
							   ? call->arguments[3]
							   : call->arguments[0]));
		announce_opened(thread, pair[1]);
	} else {
		pair[0] = (__s32)call->result;
	}
	if (call->which == IO_CALL_DUP2 && (__s32)call->arguments[0] == pair[0])
		use_descriptor(thread, pair[0]);
	else
		announce_opened(thread, pair[0]);
	return pair[0];
}

static __always_inline void finish_close_range(const struct thread *thread)
{
	const struct call *call = &thread->call;

	if (call->arguments[2] & CLOSE_RANGE_CLOEXEC)
		return;

	struct closed_record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record)
		return;
	record_begin(record, RECORD_CLOSED, thread->id);
	record->header.time_ns = call->now_ns;
	record->first = call->arguments[0];
	record->last = call->arguments[1];
	ring_submit(record);
}

struct message_sum {
	__u64 message, word_bytes, bytes;
};

GLOBAL int add_message(struct message_sum *sum)
{
	__u32 length = 0;

	if (!sum)
		return STOP;
	bpf_probe_read_user(&length, sizeof(length),
			    (const void *)(sum->message + (MESSAGE_WORDS - 1) * sum->word_bytes));
	sum->message += MESSAGE_WORDS * sum->word_bytes;
	sum->bytes += length;
	return CONTINUE;
}
DEFINE_REPEATABLE(add_message)

/* Bytes, or -errno. Two calls return a count of messages instead. */
static __always_inline __s64 outcome_of(const struct call *call)
{
	enum io_class class = class_of(call);

	if (error_in(call->result))
		return -(__s64)error_in(call->result);
	if (call->which == IO_CALL_RECVMMSG || call->which == IO_CALL_SENDMMSG) {
		struct message_sum sum = { call->arguments[1],
					   call->compat ? sizeof(__u32) : sizeof(__u64), 0 };

		REPEAT(add_message, &sum, MIN(call->result, MAX_MESSAGES));
		return (__s64)sum.bytes;
	}
	return class == IO_CLASS_READ || class == IO_CLASS_WRITE || class == IO_CLASS_TRANSFER
		       ? call->result
		       : 0;
}

GLOBAL int count_missed_call(const struct thread *thread, __u32 fd, bool write, __u64 bytes)
{
	if (!thread)
		return 0;

	struct missed_key key = { .pid = thread->id.pid,
				  .kind = kind_of(file_at(bpf_get_current_task_btf(), fd)),
				  .write = write };

	return count_missed_io(&key, 1, bytes);
}

static __always_inline void lose_call(const struct thread *thread, __s64 outcome)
{
	const struct call *call = &thread->call;
	enum io_class class = class_of(call);

	count_loss(LOSS_FILE_IO, LOSS_RING_FULL);
	if (class == IO_CLASS_READ || class == IO_CLASS_WRITE || class == IO_CLASS_TRANSFER)
		count_missed_call(thread, subject_of(call), class == IO_CLASS_WRITE,
				  MAX(outcome, 0));
	if (class == IO_CLASS_TRANSFER)
		count_missed_call(thread, output_of(call), true, MAX(outcome, 0));
}

GLOBAL int io_call_exit(struct thread *thread)
{
	if (!thread)
		return 0;

	const struct call *call = &thread->call;
	__s64 outcome = outcome_of(call);
	__s32 fd = subject_of(call);

	if (!call->latency_ns)
		io_call_enter(thread);
	if (call->which == IO_CALL_CLOSE)
		*descriptor_slot(thread, fd) = 0;
	else if (outcome >= 0 && class_of(call) == IO_CLASS_OPEN)
		fd = finish_open(thread);
	else if (outcome >= 0 && call->which == IO_CALL_CLOSE_RANGE)
		finish_close_range(thread);

	struct io_call_record *record = reserve_activity(thread, sizeof(*record));

	if (!record) {
		lose_call(thread, outcome);
		return 0;
	}
	record_begin(record, RECORD_IO_CALL, thread->id);
	record->header.time_ns = call->now_ns;
	record->header.cpu = call->cpu;
	record->fd = fd;
	record->output_fd = output_of(call);
	record->result = outcome;
	record->latency_ns = call->latency_ns;
	record->call = call->which;
	ring_submit(record);
	return 0;
}
