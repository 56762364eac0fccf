/*
 * Events about an address space. Calls say what a process asked for. VMA and page events say what
 * the kernel's tables held afterwards, and the last one to cover an address is the truth about it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Logs hold these numbers: add to the end. */
enum map_call {
	MAP_CALL_MMAP,
	MAP_CALL_MUNMAP,
	MAP_CALL_MPROTECT, /* also pkey_mprotect */
	MAP_CALL_BRK,
	MAP_CALL_MREMAP,
	MAP_CALL_MADVISE,
	MAP_CALL_MLOCK, /* also mlock2 */
	MAP_CALL_MUNLOCK,
	MAP_CALL_MLOCKALL,
	MAP_CALL_MUNLOCKALL,
	MAP_CALL_SHMAT,
	MAP_CALL_SHMDT,
	MAP_CALL_MBIND, /* also set_mempolicy_home_node */
	MAP_CALL_MSEAL,
	MAP_CALL_REMAP_FILE_PAGES,
	MAP_CALL_PRCTL, /* also arch_prctl; only the options that change the map */
	MAP_CALL_IO_SETUP,
	MAP_CALL_IO_DESTROY,
	MAP_CALL_PROCESS_MADVISE,
	MAP_CALL_MAP_SHADOW_STACK,
	MAP_CALL_USERFAULTFD, /* the ioctls that register and unregister a range */
	MAP_CALLS,
};

/*
 * A call that can change the map has returned. Its effects, which a failed call can have too,
 * follow from the same thread with CAUSE_CALL; other threads' events may come between.
 *
 * The range of a successful mmap or shmat is new and empty: whatever was resident there is gone.
 * A successful mremap takes its resident pages along. Nothing else about pages is implied.
 */
struct map_call_event {
	enum map_call call;
	uint32_t error; /* errno, or 0; a refused brk has ENOMEM */
	/*
	 * The range acted on, rounded to pages; for mmap and shmat, the one returned. For brk it
	 * lies between the old and the new break. Both are 0 for a call without a range.
	 */
	uint64_t address, length;
	uint64_t new_address, new_length; /* mremap: the result. brk: new_length > 0 if it grew */
	uint32_t protection;              /* PROT_* of mmap and mprotect */
	uint32_t flags; /* MAP_*, MREMAP_*, MADV_* or MCL_*, which agree on x86-64 and arm64 */
	uint64_t latency_ns;
	uint64_t instruction; /* the address that the call was made from */
	uint32_t minor_faults,
		major_faults; /* taken inside the call, with no events of their own */
};
#define MAP_CALL_CODING \
	CHOICE(call, MAP_CALLS - 1) FIELD(timing, latency_ns) FIELD(address, address) \
	FIELD(address, length) FIELD(value, protection) FIELD(value, flags) \
	FIELD(step, instruction) FIELD(value, error) FIELD(address, new_address) \
	FIELD(address, new_length) FIELD(value, minor_faults) FIELD(value, major_faults) \
	CUSTOM(call_landmarks)

enum change_cause {
	CAUSE_INITIAL, /* the state at attach, which is no activity */
	CAUSE_CALL,    /* the thread's latest mapping call */
	CAUSE_FAULT,   /* the thread's latest fault: stack growth, or pages mapped around it */
	CAUSE_FORK,
	CAUSE_EXEC,
	CAUSE_AUDIT, /* found by a check, not seen to happen: reclaim, collapse, a rename, a loss */
};

enum vma_flag {
	VMA_READ = 1 << 0,
	VMA_WRITE = 1 << 1,
	VMA_EXEC = 1 << 2,
	VMA_SHARED = 1 << 3,
	VMA_FILE = 1 << 4,    /* which includes shared anonymous memory, a deleted file to Linux */
	VMA_DELETED = 1 << 5, /* the name ends in " (deleted)" for that reason */
	VMA_LOCKED = 1 << 6,
	VMA_GROWS_DOWN = 1 << 7,
	VMA_HUGETLB = 1 << 8,     /* its pages count apart from resident ones */
	VMA_WANTS_HUGE = 1 << 9,  /* MADV_HUGEPAGE */
	VMA_NEVER_HUGE = 1 << 10, /* MADV_NOHUGEPAGE */
	/* Only with CAUSE_FORK, and not a lasting property: the parent's pages here were copied. */
	VMA_PAGES_INHERITED = 1 << 11,
};

#define VMA_PERMISSIONS (VMA_READ | VMA_WRITE | VMA_EXEC | VMA_SHARED)

struct vma_info {
	uint64_t start, end;
	uint64_t offset;
	uint32_t flags;
	uint32_t device; /* see DEVICE_NUMBER; both 0 without a file */
	uint64_t inode;
	const char *name; /* as /proc/PID/maps has it, but not escaped; "" for none */
};

/*
 * Between start and end the VMAs are exactly these, in address order and wholly inside the range.
 * An address that none covers has no pages. A long range comes as several events.
 */
struct vmas_event {
	enum change_cause cause;
	uint64_t start, end;
	uint32_t count;
	const struct vma_info *vmas;
};
#define VMAS_CODING \
	CHOICE(cause, CAUSE_AUDIT) FIELD(count, count, VMAS_EVENT_MAX) FIELD(near_start, start) \
	FIELD(near_end, end) CUSTOM(vma_list)

#define VMAS_EVENT_MAX 64
/* The end of a range that takes in the whole address space. */
#define ADDRESS_LIMIT (UINT64_C(1) << 63)

/* A window is an aligned run of this many pages: one page table, where pages are 4 KiB. */
#define WINDOW_PAGES 512
#define WINDOW_WORDS (WINDOW_PAGES / 64)

enum page_state {
	PAGES_ABSENT, /* none is resident or swapped; the range may be vast */
	PAGES_HUGE,   /* all are resident, under entries of 2^entry_shift bytes */
	PAGES_LISTED, /* see the bitmaps; the range lies in one window */
};

/*
 * Between start and end the resident pages are exactly these. Resident is what smaps counts, so
 * the zero page is not. The range may take in addresses that no VMA covers: ignore pages there.
 * With CAUSE_FAULT the event only adds pages.
 */
struct pages_event {
	enum change_cause cause;
	enum page_state state;
	uint64_t start, end;
	uint32_t entry_shift;
	/* Bit n is page n of the window; bits outside the range are 0. */
	uint64_t resident[WINDOW_WORDS];
	uint64_t swapped[WINDOW_WORDS];
};
#define PAGES_CODING \
	CHOICE(cause, CAUSE_AUDIT) CHOICE(state, PAGES_LISTED) FIELD(value, entry_shift) \
	FIELD(near_start, start) FIELD(near_end, end) CUSTOM(bitmaps)

/*
 * How much of the VMA from start to end is resident, where a source (smaps text) gives sizes but no
 * positions. It follows that VMA's event, and only in a trace with residency_unknown.
 */
struct resident_size_event {
	uint64_t start, end;
	uint64_t resident_bytes; /* at most end - start */
	uint64_t huge_bytes;     /* the part of those under PMD entries */
	uint64_t swapped_bytes;
	uint64_t hugetlb_bytes; /* which count apart from resident ones */
};
#define RESIDENT_SIZE_CODING \
	FIELD(address, start) FIELD(address, end) FIELD(value, resident_bytes) \
	FIELD(value, huge_bytes) FIELD(value, swapped_bytes) FIELD(sparse, hugetlb_bytes)

/* Logs hold these numbers: add to the end. */
enum maker {
	MADE_BY_CALL,
	MADE_BY_EXEC,
	MADE_BY_STACK_GROWTH,
	MADE_UNSEEN,
};

/* In the state of a continued log: who had made a range before, with the event's stack. */
struct creator_event {
	uint64_t start, end;
	enum maker maker;
	enum map_call call; /* with MADE_BY_CALL */
	uint64_t made_ns;
	uint64_t length;   /* of the mapping as it was made; 0 for a step in the growth of one */
	bool reserved;     /* it was mapped PROT_NONE, and has not been made writable since */
	bool thread_stack; /* MAP_STACK */
	bool estimated;    /* some of it has the stack of an earlier step */
};
#define CREATOR_CODING \
	FIELD(address, start) FIELD(address, end) CHOICE(maker, MADE_UNSEEN) \
	CHOICE(call, MAP_CALLS - 1) FIELD(step, made_ns) FIELD(address, length) \
	FIELD(flag, reserved) FIELD(flag, thread_stack) FIELD(flag, estimated)

enum fault_flag {
	FAULT_MAJOR = 1 << 0,
	FAULT_WRITTEN = 1 << 1,   /* the page was writable and dirty afterwards */
	FAULT_IN_KERNEL = 1 << 2, /* a system call touched the page */
	FAULT_NUMA_HINT = 1 << 3, /* the kernel had hidden the page, to learn which node uses it */
};

/* A handled page fault. If it grew a stack, the VMA event for that comes first. */
struct fault_event {
	uint64_t address; /* of the page */
	uint32_t flags;
	/*
	 * log2 of the size of the entry that maps it now; 0 if nothing resident does (zero page).
	 */
	uint32_t entry_shift;
	uint64_t latency_ns; /* 0 where this fault was not timed: only a sample is */
	/* The kernel's rough count of the process's resident pages afterwards; 0 for most faults.
	 */
	uint64_t resident_pages;
	uint32_t unseen_faults; /* those since the last one that had no event, in a light trace */
};
#define FAULT_CODING \
	FIELD(address, address) FIELD(timing, latency_ns) FIELD(value, flags) \
	FIELD(value, entry_shift) CUSTOM(fault_landmarks) FIELD(sparse, resident_pages) \
	FIELD(value, unseen_faults)

/*
 * Resident pages of one window that are no file's. Processes that list a page under the same
 * version have it in common, by a fork that the trace did not see. With version 0 they are the
 * process's own.
 */
struct shared_pages_event {
	uint64_t window; /* its address */
	uint64_t version;
	uint64_t pages[WINDOW_WORDS];
};
#define SHARED_PAGES_CODING \
	FIELD(address, window) FIELD(step, version) FIELD(value, pages[0]) FIELD(value, pages[1]) \
	FIELD(value, pages[2]) FIELD(value, pages[3]) FIELD(value, pages[4]) \
	FIELD(value, pages[5]) FIELD(value, pages[6]) FIELD(value, pages[7])

/* Logs hold these numbers: add to the end. */
enum region_use {
	REGION_JAVA_HEAP,
	REGION_METASPACE,
	REGION_CODE_CACHE,
	REGION_USES,
};

/* What the process's runtime keeps in the anonymous memory of a range. It holds until an exec. */
struct region_event {
	uint64_t start, end;
	enum region_use use;
};
#define REGION_CODING FIELD(address, start) FIELD(address, end) CHOICE(use, REGION_USES - 1)

#define MEMORY_EVENTS(EVENT, BARE) \
	EVENT(15, MAP_CALL, map_call_event, map_call) \
	EVENT(16, VMAS, vmas_event, vmas) \
	EVENT(17, PAGES, pages_event, pages) \
	EVENT(18, FAULT, fault_event, fault) \
	EVENT(28, RESIDENT_SIZE, resident_size_event, resident_size) \
	EVENT(47, CREATOR, creator_event, creator) \
	EVENT(52, SHARED_PAGES, shared_pages_event, shared_pages) \
	EVENT(56, REGION, region_event, region)
