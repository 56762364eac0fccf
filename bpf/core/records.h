/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The ring's records. They are private to bpf/ and user/capture/, and can change freely. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

enum record_type {
	RECORD_PROCESS,
	RECORD_EXEC,
	RECORD_EXIT,
	RECORD_THREAD,
	RECORD_THREAD_EXIT,
	RECORD_COUNTS,
	RECORD_NAME,
	RECORD_STACK,
	RECORD_EXTRA, /* see stack/extras.h */
	RECORD_MAP_CALL,
	RECORD_VMAS,
	RECORD_PAGES,
	RECORD_FAULT,
	RECORD_HEAP_BLOCK,
	RECORD_WAIT,
	RECORD_OOM,
	RECORD_DESCRIPTOR,
	RECORD_SOCKET,
	RECORD_CLOSED,
	RECORD_IO_CALL,
	RECORD_BLOCK,
	RECORD_FUNCTION, /* this and the next are in calls/control.h */
	RECORD_CODE,
	RECORD_TYPES,
};

struct record {
	__u16 type;
	__u16 cpu;
	__u32 pid, tid;     /* in the tracer's namespace */
	__u32 stack_weight; /* if not 0, the thread's latest RECORD_STACK belongs to this record */
	__u64 time_ns;      /* CLOCK_MONOTONIC; 0 means the time of the record before */
};

#define COMM_BYTES 16

struct fault_counts {
	__u64 minor, major;
};

/* The kernel's accounting of I/O, in bytes. */
struct io_counts {
	__u64 disk_read, disk_write; /* without those of children */
	__u64 call_read, call_write; /* of the threads that the kernel still lists */
	__u64 past_read,
		past_write; /* the same of the others, and of children that were waited for */
};

/* The most pages that a process has had resident. */
struct high_water {
	__u64 present; /* in its address space; 0 if it has none any more */
	__u64 past;    /* in those that it has left, even one that vfork() had only lent it */
};

/* The kernel's sums for a process. */
struct process_totals {
	struct fault_counts faults;
	struct io_counts io;
	struct high_water high_water;
	__s64 unflushed_rss_pages; /* what threads have yet to add to the figure in procfs */
	bool known, has_io;
};

enum sharing {
	SHARES_NOTHING,
	SHARES_WITH_PARENT,
	SHARING_UNKNOWN, /* the reader compares addresses */
};

struct process_record {
	struct record header;
	__u8 origin; /* enum process_origin */
	__u8 sharing;
	bool hidden;
	__u64 start_time; /* tells it from another process with the same pid */
	__u32 parent_pid;
	__u32 inner_pid;   /* in its own pid namespace, or 0 if that is the tracer's */
	__u32 kernel_tgid; /* in the first pid namespace */
	__u64 mm;
	struct process_totals before;
	char comm[COMM_BYTES];
};

#define EXEC_OPEN_WORDS 16

struct exec_record {
	struct record header;
	__u64 mm;
	__u64 past_high_water;
	bool dropped_perf_events; /* as the kernel does when an exec changes credentials */
	__u64 open_descriptors[EXEC_OPEN_WORDS];
	char comm[COMM_BYTES];
};

struct exit_record {
	struct record header;
	__u32 status;
	bool hidden, oom_killed, moved_away;
	struct process_totals totals;
	char comm[COMM_BYTES];
};

struct thread_exit_record {
	struct record header;
	__u64 call_read, call_write;
};

struct thread_record {
	struct record header;
	char comm[COMM_BYTES];
};

/* The kernel's own figures for a process. The header's tid is a thread that is still alive. */
struct counts_record {
	struct record header;
	bool settled; /* no mapping call was under way */
	__u32 map_count;
	__u64 total_pages;
	struct process_totals totals;
};

enum name_style {
	NAME_PATH,    /* components from the last to the first, each ending with a NUL */
	NAME_PSEUDO,  /* one component, which its filesystem decorates */
	NAME_SPECIAL, /* such as [vdso] */
	NAME_ANON,    /* given by prctl */
	NAME_ANON_SHARED,
};

#define NAME_SHORT_BYTES 512
#define NAME_LONG_BYTES 4608
#define NAME_COMPONENT_BYTES 256

/* Gives a key its meaning, before the first record that uses it. */
struct name_record {
	struct record header;
	__u64 key;
	__u64 contents; /* identifies the file's page cache, which is all that a bio knows of it */
	__u64 inode;
	__u32 device;
	__u32 filesystem_magic;
	__u16 length;
	__u8 style;
	bool deleted, cut_short, writable;
	char text[];
};

#define STACK_REGISTER_WORDS 34
#define STACK_MIN_BYTES 1024
#define STACK_MAX_BYTES 32768

struct stack_record {
	struct record header;
	__u64 registers[STACK_REGISTER_WORDS];
	__u64 base; /* the address of the first byte, at or below the stack pointer */
	__u32 size;
	bool after_call; /* the instruction pointer is past the call that matters */
	__u8 bytes[] __attribute__((aligned(8)));
};

struct extra_record {
	struct record header;
	__u64 size;
	__u8 bytes[];
};

struct map_call_record {
	struct record header;
	__u32 call, error;
	__u64 address, length, new_address, new_length;
	__u32 protection, flags;
	__u64 latency_ns, instruction;
	__u32 minor_faults, major_faults;
};

/* The kernel's vm_flags, which are macros and so not in BTF. */
#define VM_READ 0x1
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_MAYSHARE 0x80
#define VM_GROWSDOWN 0x100
#define VM_PFNMAP 0x400
#define VM_LOCKED 0x2000
#define VM_HUGETLB 0x400000
#define VM_MIXEDMAP 0x10000000
#define VM_HUGEPAGE 0x20000000
#define VM_NOHUGEPAGE 0x40000000

enum vma_mark {
	MARK_FILE = 1 << 0,
	MARK_HAS_PRIVATE_PAGES = 1 << 1,
	MARK_OVERLAPS_HEAP = 1 << 2,
	MARK_TOUCHES_HEAP = 1 << 3,
	MARK_STACK = 1 << 4,
};

struct vma_entry {
	__u64 start, end, page_offset;
	__u64 name_key; /* 0 for none */
	__u32 vm_flags, marks;
};

#define VMAS_PER_RECORD 4

struct vmas_record {
	struct record header;
	__u32 cause, count;
	__u64 start, end;
	struct vma_entry vmas[VMAS_PER_RECORD];
};

#define RECORD_WINDOW_PAGES 512

/* Beside those of enum change_cause: the record lists only the pages that have been touched. */
#define CAUSE_TOUCHED 0xff

/* Nothing is mapped from start to mapped_start; the rest is one huge entry or is listed. */
struct pages_record {
	struct record header;
	__u32 cause;
	__u32 huge_shift; /* 0 if listed */
	__u64 start, mapped_start, end;
	__u16 resident[RECORD_WINDOW_PAGES / 16], swapped[RECORD_WINDOW_PAGES / 16];
};

struct fault_record {
	struct record header;
	__u64 address;
	__u64 latency_ns : 48, flags : 8, entry_shift : 8;
	__u64 resident_pages;
};

/* An address in one program of one process. */
struct heap_key {
	__u64 image, address;
};

struct heap_block_record {
	struct record header;
	struct heap_key key;
	__u64 size;
	__u64 period_bytes; /* 0 if it has been freed */
};

struct wait_record {
	struct record header;
	__u32 cause;
	__u64 duration_ns;
};

/* The header is about the thread that asked for memory. */
struct oom_record {
	struct record header;
	__u32 victim_tgid;
	char comm[COMM_BYTES];
};

struct descriptor_record {
	struct record header;
	__s32 fd;
	__u32 identity;
	__u8 kind;
	bool opened;
	__u64 name_key;
};

#define UNIX_PATH_BYTES 108

struct socket_record {
	struct descriptor_record descriptor;
	__u16 family, protocol;
	__u16 local_port;
	__be16 remote_port;
	__u8 local[16], remote[16];
	__u32 path_length;
	char path[UNIX_PATH_BYTES];
};

struct closed_record {
	struct record header;
	__u32 first, last;
};

struct io_call_record {
	struct record header;
	__s32 fd, output_fd;
	__s64 result; /* bytes, or -errno */
	__u64 latency_ns : 56, call : 8;
};

struct block_record {
	struct record header;
	__u32 disk, partition;
	__u8 operation, reason;
	__u8 status; /* blk_status_t */
	bool counts_request;
	__u32 bytes;
	__u64 sector, queue_ns, device_ns;
	__u64 contents; /* as in a name record; 0 for no file */
};
