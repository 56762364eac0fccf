/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What user/capture/ and the probes share apart from the ring: settings, counters and requests. */
#pragma once

#include "bpf/core/records.h"
#include "event/trace.h"
#include "event/usage.h"

/* How a system call is handled; its rule says which call of the family it is. */
enum syscall_family {
	FAMILY_IGNORED,
	FAMILY_MAPPING, /* enum map_call */
	FAMILY_IO,      /* enum io_call */
	FAMILY_EXIT,
	FAMILY_PREFETCH, /* not traced, but what it reads is readahead */
	FAMILY_PACKED,   /* enum packed_call */
};

/* 32-bit calls with their arguments in memory, or that stand for several others. */
enum packed_call {
	PACKED_MMAP,
	PACKED_IPC,
	PACKED_SOCKET_CALL,
};

struct syscall_rule {
	__u8 family, call;
};

/* A number means one call to 64-bit code and another to 32-bit code. */
struct syscall_rules {
	union {
		struct {
			struct syscall_rule native, compat;
		};
		__u32 any;
	};
};

#define SYSCALL_LIMIT 512

/* When the ring fills, the lowest priority is shed first. */
enum priority {
	PRIORITY_MINOR_FAULT_STACKS, /* which must leave room for the rarer ones of calls */
	PRIORITY_FAULT_STACKS,       /* those of minor faults, which are only a sample anyway */
	PRIORITY_STACKS,
	PRIORITY_ACTIVITY, /* faults and I/O, whose totals are also kept elsewhere */
	PRIORITY_MAPPINGS,
	PRIORITY_TASKS,
	PRIORITIES,
};

enum stack_kind {
	STACK_OF_CALL,
	STACK_OF_FAILED_CALL, /* apart, as a failure tends to come at the end of a flood */
	STACK_OF_MAJOR_FAULT,
	STACK_OF_MINOR_FAULT,
	STACK_OF_SLOW_FAULT, /* a minor one; apart, so that the worst stalls can name their code */
	STACK_OF_WAIT,
	STACK_KINDS,
};

struct stack_rate {
	__u64 period_ns; /* 0 for no limit */
	__u64 burst_ns;  /* how far ahead of that pace samples may run */
};

enum trace_scope {
	SCOPE_LISTED, /* the processes that the user named or launched */
	SCOPE_CGROUP,
	SCOPE_ALL,
};

/* A prime, so that it keeps step with no loop. */
#define LIGHT_FAULT_PERIOD 127

/* Fixed before loading, so that the verifier drops the code that a run does not need. */
struct settings {
	__u32 sources;
	__u8 scope; /* enum trace_scope */
	bool follow;
	bool stacks;
	bool by_syscalls; /* or else the map is followed by its lock; see memory/lock.bpf.c */
	bool light;       /* only one minor fault in LIGHT_FAULT_PERIOD has a record */
	__u8 lock_write_argument; /* which of the lock tracepoints' says that it is for writing */
	bool has_understudies;    /* see understudy.h */
	bool anonymous_batches;   /* one anonymous fault can map several small pages */
	__u8 pause_argument;      /* of balance_dirty_pages */
	__u32 jiffy_ns;
	__u32 page_shift;
	__u64 wake_bytes;      /* the backlog at which the reader is woken */
	__u32 activity_credit; /* records that a thread may send between looks at the backlog */
	struct stack_rate stack_rates[STACK_KINDS];
	struct syscall_rules syscalls[SYSCALL_LIMIT + 1]; /* the last is for all higher numbers */
};

/* What the probes learn about this machine by looking at the tracer's own process. */
struct machine {
	__u64 direct_map;      /* where physical address 0 is in the kernel's address space */
	__u32 top_shift;       /* of the span of one entry in the top page table */
	__u32 pid_level;       /* how deep the tracer's pid namespace is */
	__u64 user_limit;      /* the end of user addresses */
	__u64 page_structs;    /* where the struct page of physical address 0 would be */
	__u64 protected_entry; /* an example of a resident PROT_NONE page's */
	__u64 pid_namespace;
	__u32 own_tgid;
	__u64 cgroup_node, cgroup_root; /* the traced cgroup's directory, and its hierarchy */
	__u64 root_mount, root_dentry;  /* paths are as the tracer would see them */
};

enum request_type {
	REQUEST_CALIBRATE,
	REQUEST_ATTACH,
	REQUEST_SHARERS,   /* over all tasks: attach, hidden, those that use the mm */
	REQUEST_ROLL_CALL, /* over all tasks: announce again each process that is traced */
	REQUEST_COUNTS,
	REQUEST_VMAS,
	REQUEST_PAGES,
	REQUEST_FILE_NAMES,
};

enum request_status {
	STATUS_NO_PROCESS,
	STATUS_DONE,
	STATUS_MORE,     /* drain the ring, then ask again from the new position */
	STATUS_BUSY,     /* a mapping call is under way, and will report its own changes */
	STATUS_OTHER_MM, /* the process has another address space by now */
	STATUS_FAILED,
};

struct calibration {
	__u64 cookie_address, cookie; /* a word in the tracer's memory */
	__u64 example_address;        /* where it has one shared page, resident and PROT_NONE */
	__u64 physical_limit;
	__s32 cgroup; /* the tracer's descriptor for the traced one, or -1 */
};

/* A job for the task iterator, which updates it with the outcome. */
struct audit_request {
	__u32 type, status;
	__u32 cause;  /* enum change_cause */
	__u32 budget; /* records that may yet be sent */
	bool despite_calls;
	__u8 origin; /* enum process_origin */
	__u64 mm;
	__u64 position;
	struct calibration calibration;
};

enum errand_type {
	ERRAND_GET,
	ERRAND_PUT,
	ERRAND_DELETE,
};

/* What the reader wants done with one entry of a map; see errand.h. */
struct errand {
	__u64 type; /* enum errand_type */
	__u64 key[2], value[32];
};

/* Address spaces share these by hash. A collision costs a tree walk or delays an audit. */
struct space_state {
	__u32 generation; /* changes with the map */
	__u32 calls_under_way;
};

#define SPACE_SLOTS 4096

/* So that a backlog wakes the reader once, not with each of its records. */
enum reader_state {
	READER_ON_TIMER,
	READER_WANTED,
	READER_WOKEN,
};

/* A counter that each CPU has a cache line of its own for. */
#define CPU_SLOTS 1024

struct cpu_counts {
	__u64 fault_runs, heap_calls;
	__u64 padding[6];
};

#define NAME_SLOTS 16384
#define PID_LIMIT (1 << 22)

struct shared_state {
	struct machine machine;
	__u64 backlog_limit[PRIORITIES];
	struct audit_request request;
	struct errand errand;
	__u32 launched_pid;             /* joins the trace at its exec */
	bool bios_need_sweep;           /* some may be tracked */
	bool scope_is_open;             /* new processes of the scope may join */
	__u32 departures;               /* of living processes, whose threads the reader forgets */
	__u32 reader;                   /* enum reader_state */
	__u64 lost[LOSS_KINDS][2];      /* by enum loss_cause */
	__u64 made_up_for[LOSS_KINDS];  /* skipped runs whose events an understudy took on */
	__u64 skipped_ranges;           /* read-backs that gave way to a concurrent change */
	__u64 collapses;                /* huge pages that khugepaged made for a target */
	__u64 dirtied_bytes;            /* by targets */
	__u64 huge_samples, huge_zeros; /* see COUNTER_HUGE_SAMPLES */
	__s64 heap_samples, heap_pages; /* entries in those maps */
	bool heap_is_stopped, heap_was_full;
	struct cpu_counts cpus[CPU_SLOTS];
	struct space_state spaces[SPACE_SLOTS];
	__u64 announced_names[NAME_SLOTS]; /* keys that the reader knows, by their low bits */
	__u64 traced[PID_LIMIT / 64];      /* by kernel tgid */
	__u64 hidden[PID_LIMIT / 64];
};

/* What the arguments of an allocator's function are. */
enum heap_shape {
	HEAP_FREE,
	HEAP_SIZE,
	HEAP_COUNT_SIZE,
	HEAP_ALIGNMENT_SIZE,
	HEAP_RESULT_ALIGNMENT_SIZE,
	HEAP_OLD_SIZE,
	HEAP_OLD_COUNT_SIZE,
};

/* In a probe's cookie, beside the shape: the kernel will replace the return address. */
#define HEAP_IS_DIVERTED 0x100

/* The keys and values of the maps that the reader looks into. */

#define HEAP_MAX_SAMPLES (1 << 18)
#define HEAP_MAX_PAGES (1 << 21)
#define HEAP_GRAIN 8

/* A bit for each place in the page where a live block starts. */
struct heap_page {
	__u64 starts[HEAP_PAGE_BYTES / HEAP_GRAIN / 64];
};

struct missed_key {
	__u32 pid, disk;
	__u16 kind, write;
};

struct missed_total {
	__u64 count, bytes;
};

struct allocation_total {
	__u64 pid;
	__u64 allocated_pages, freed_pages;
};
