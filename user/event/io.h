/* Events about descriptors, I/O system calls, block requests and the devices behind them. */
#pragma once

#include <linux/errno.h>
#include <stdbool.h>
#include <stdint.h>

/* The kernel's own encoding, which differs from the dev_t of user space. */
#define DEVICE_NUMBER(major, minor) ((uint32_t)(major) << 20 | (uint32_t)(minor))
#define DEVICE_MAJOR(device) ((device) >> 20)
#define DEVICE_MINOR(device) ((device) & ((1U << 20) - 1))

enum descriptor_kind {
	DESCRIPTOR_DISK, /* a regular file, a directory or a block device */
	DESCRIPTOR_NET,  /* a socket */
	DESCRIPTOR_OTHER,
};

/*
 * Says what a descriptor refers to: just before the call that opened it, and before a process first
 * uses one that it inherited, received or had before the attach. It may be repeated. The same
 * identity continues a lifetime, perhaps with a better name; another identity begins a new one.
 */
struct descriptor_event {
	int32_t fd;
	enum descriptor_kind kind;
	bool opened;  /* just now, so a lifetime begins whatever the identity */
	bool generic; /* the name, such as "pipe" or "anon_inode:[eventfd]", tells little alone */
	uint32_t identity;
	const char *name; /* an absolute path, or "tcp 127.0.0.1:80 <-> 127.0.0.1:40312" */
};
#define DESCRIPTOR_CODING \
	FIELD(step, fd) CHOICE(kind, DESCRIPTOR_OTHER) FIELD(flag, opened) FIELD(flag, generic) \
	FIELD(value, identity) FIELD(text, name)

/* Any open descriptor from first to last was closed, by close_range or exec. */
struct descriptors_closed_event {
	uint32_t first, last;
};
#define DESCRIPTORS_CLOSED_CODING FIELD(value, first) FIELD(value, last)

enum io_class {
	IO_CLASS_OPEN,
	IO_CLASS_READ,
	IO_CLASS_WRITE,
	IO_CLASS_TRANSFER, /* a read of one descriptor and a write of another */
	IO_CLASS_SYNC,
	IO_CLASS_CLOSE,
	IO_CLASSES,
};

/* Logs hold the position in this list: add to the end. */
#define IO_CALL_LIST(X)                                                                            \
	X(OPEN, open, OPEN)                                                                        \
	X(OPENAT, openat, OPEN)                                                                    \
	X(OPENAT2, openat2, OPEN)                                                                  \
	X(CREAT, creat, OPEN)                                                                      \
	X(SOCKET, socket, OPEN)                                                                    \
	X(ACCEPT, accept, OPEN)                                                                    \
	X(ACCEPT4, accept4, OPEN)                                                                  \
	X(PIPE, pipe, OPEN)                                                                        \
	X(PIPE2, pipe2, OPEN)                                                                      \
	X(SOCKETPAIR, socketpair, OPEN)                                                            \
	X(DUP, dup, OPEN)                                                                          \
	X(DUP2, dup2, OPEN)                                                                        \
	X(DUP3, dup3, OPEN)                                                                        \
	X(FCNTL, fcntl, OPEN)                                                                      \
	X(READ, read, READ)                                                                        \
	X(READV, readv, READ)                                                                      \
	X(PREAD64, pread64, READ)                                                                  \
	X(PREADV, preadv, READ)                                                                    \
	X(PREADV2, preadv2, READ)                                                                  \
	X(RECVFROM, recvfrom, READ)                                                                \
	X(RECVMSG, recvmsg, READ)                                                                  \
	X(RECVMMSG, recvmmsg, READ)                                                                \
	X(WRITE, write, WRITE)                                                                     \
	X(WRITEV, writev, WRITE)                                                                   \
	X(PWRITE64, pwrite64, WRITE)                                                               \
	X(PWRITEV, pwritev, WRITE)                                                                 \
	X(PWRITEV2, pwritev2, WRITE)                                                               \
	X(SENDTO, sendto, WRITE)                                                                   \
	X(SENDMSG, sendmsg, WRITE)                                                                 \
	X(SENDMMSG, sendmmsg, WRITE)                                                               \
	X(SENDFILE, sendfile, TRANSFER)                                                            \
	X(SPLICE, splice, TRANSFER)                                                                \
	X(COPY_FILE_RANGE, copy_file_range, TRANSFER)                                              \
	X(FSYNC, fsync, SYNC)                                                                      \
	X(FDATASYNC, fdatasync, SYNC)                                                              \
	X(SYNC, sync, SYNC)                                                                        \
	X(SYNCFS, syncfs, SYNC)                                                                    \
	X(SYNC_FILE_RANGE, sync_file_range, SYNC)                                                  \
	X(MSYNC, msync, SYNC)                                                                      \
	X(CLOSE, close, CLOSE)                                                                     \
	X(CLOSE_RANGE, close_range, CLOSE) \
	X(TEE, tee, TRANSFER) \
	X(VMSPLICE_READ, vmsplice, READ) \
	X(VMSPLICE, vmsplice, WRITE)

enum io_call {
#define IO_CALL_CONSTANT(constant, name, class) IO_CALL_##constant,
	IO_CALL_LIST(IO_CALL_CONSTANT)
#undef IO_CALL_CONSTANT
	IO_CALLS,
};

#define NO_DESCRIPTOR (-1)

/* An I/O system call has returned. A close ends its descriptor's lifetime. */
struct io_call_event {
	enum io_call call;
	uint32_t error;    /* errno, or 0 */
	int32_t fd;        /* the one used, made or (in a transfer) read; or NO_DESCRIPTOR */
	int32_t output_fd; /* the one that a transfer wrote; otherwise NO_DESCRIPTOR */
	uint64_t bytes;
	uint64_t latency_ns; /* 0 if the call began before the trace */
};

/* A call that would have had to wait, or was interrupted, has not failed. */
static inline bool io_call_failed(const struct io_call_event *call)
{
	return call->error && call->error != EAGAIN && call->error != EINTR &&
	       call->error != EINPROGRESS;
}

#define IO_CALL_CODING \
	CHOICE(call, IO_CALLS - 1) FIELD(timing, latency_ns) FIELD(step, fd) FIELD(value, bytes) \
	FIELD(value, error) FIELD(step, output_fd)

enum block_operation {
	BLOCK_READ,
	BLOCK_WRITE,
	BLOCK_FLUSH,   /* a cache flush that carries no data */
	BLOCK_DISCARD, /* and the other operations that move no data */
	BLOCK_OPERATIONS,
};

enum block_reason {
	REASON_READ,   /* holds bytes that a call asked for */
	REASON_DIRECT, /* O_DIRECT, also through AIO and io_uring */
	REASON_FAULT,  /* a page fault waited for it */
	REASON_READAHEAD,
	REASON_WRITEBACK, /* charged to whoever dirtied the pages; the rest, to the submitter */
	REASON_SWAP,      /* a write is charged to the page's owner */
	REASON_METADATA,  /* also flushes and discards; with pid 0, the filesystem's journal */
	BLOCK_REASONS,
};

/*
 * A completed share of a block request. Usually there is one, but a request can serve several
 * owners or complete in parts. Only the device at the top of a stack has events, so each byte is
 * seen once. The event's pid and tid are the owner's, which may have exited. With pid 0, a kernel
 * thread did the I/O for everyone, on a disk that a target uses.
 */
struct block_event {
	enum block_operation operation;
	enum block_reason reason;
	uint32_t disk, partition; /* equal when the disk is used whole */
	uint32_t error;           /* errno, or 0 */
	bool counts_request; /* set in one share of each request: count it and its times there */
	uint64_t sector;     /* of 512 bytes, from the start of the disk */
	uint64_t bytes;
	uint64_t queue_ns;  /* from submission to issue */
	uint64_t device_ns; /* from issue to completion; 0 if the kernel skipped the probe there */
	const char *file;   /* as a descriptor or VMA names it; "" for none or unknown */
};
#define BLOCK_CODING \
	CHOICE(operation, BLOCK_OPERATIONS - 1) CHOICE(reason, BLOCK_REASONS - 1) \
	FIELD(value, disk) FIELD(value, partition) FIELD(value, error) \
	FIELD(flag, counts_request) FIELD(step, sector) FIELD(value, bytes) \
	FIELD(timing, queue_ns) FIELD(timing, device_ns) FIELD(text, file)

/* What lost I/O events added up to, so that a process's and a disk's totals stay exact. */
struct missed_io_event {
	uint32_t disk;             /* for block requests; 0 for system calls */
	enum descriptor_kind kind; /* for system calls */
	bool write;
	uint64_t count, bytes;
};
#define MISSED_IO_CODING \
	FIELD(value, disk) CHOICE(kind, DESCRIPTOR_OTHER) FIELD(flag, write) FIELD(value, count) \
	FIELD(value, bytes)

/* Names a block device, before the first event that mentions it. Unknown texts are "". */
struct device_event {
	uint32_t device;
	uint32_t disk;     /* the disk that holds it, for a partition; otherwise itself */
	const char *name;  /* "nvme0n1p2", "dm-0" */
	const char *alias; /* the device-mapper name, or a loop device's file */
	const char *mount;
	const char *lower; /* the names of the devices under it, separated by commas */
	uint32_t read_ahead_kb;
};
#define DEVICE_CODING \
	FIELD(value, device) FIELD(value, disk) FIELD(text, name) FIELD(text, alias) \
	FIELD(text, mount) FIELD(text, lower) FIELD(value, read_ahead_kb)

/* Everyone's I/O on a device, which may not have been named yet, since the last such event. */
struct device_counts_event {
	uint32_t device;
	uint64_t read_requests, write_requests, read_bytes, write_bytes;
};
#define DEVICE_COUNTS_CODING \
	FIELD(value, device) FIELD(value, read_requests) FIELD(value, write_requests) \
	FIELD(value, read_bytes) FIELD(value, write_bytes)

/* Everyone's traffic on an interface of the target's network namespace, since the last event. */
struct interface_event {
	const char *name;
	uint64_t received_packets, received_bytes, sent_packets, sent_bytes;
};
#define INTERFACE_CODING \
	FIELD(text, name) FIELD(value, received_packets) FIELD(value, received_bytes) \
	FIELD(value, sent_packets) FIELD(value, sent_bytes)

/* Pages that the kernel allocated and freed on a thread's behalf since its last such event. */
struct allocations_event {
	uint64_t allocated_pages, freed_pages;
};
#define ALLOCATIONS_CODING FIELD(value, allocated_pages) FIELD(value, freed_pages)

#define IO_EVENTS(EVENT, BARE) \
	EVENT(19, DESCRIPTOR, descriptor_event, descriptor) \
	EVENT(20, DESCRIPTORS_CLOSED, descriptors_closed_event, descriptors_closed) \
	EVENT(21, IO_CALL, io_call_event, io_call) \
	EVENT(22, BLOCK, block_event, block) \
	EVENT(23, MISSED_IO, missed_io_event, missed_io) \
	EVENT(24, DEVICE, device_event, device) \
	EVENT(25, DEVICE_COUNTS, device_counts_event, device_counts) \
	EVENT(26, INTERFACE, interface_event, interface) \
	EVENT(27, ALLOCATIONS, allocations_event, allocations)
