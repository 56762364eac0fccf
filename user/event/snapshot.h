/*
 * Events about a snapshot: which pages some processes had at one moment, and who shared them. They
 * stand between an EVENT_SNAPSHOT, which replaces any earlier snapshot, and an EVENT_SNAPSHOT_END.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* No size in these events is larger. */
#define SNAPSHOT_MAX_BYTES (UINT64_C(1) << 62)

/* Logs hold these numbers, as those of every enum here: add to the end. */
enum snapshot_scope {
	SNAPSHOT_CHOSEN,   /* some processes */
	SNAPSHOT_ALL,      /* every process in the PID namespace */
	SNAPSHOT_IMPORTED, /* a foreign file, which gives nodes and nothing else */
};

struct snapshot_event {
	enum snapshot_scope scope;
	bool has_frames; /* pages could be told apart, which takes CAP_SYS_ADMIN */
};
#define SNAPSHOT_CODING CHOICE(scope, SNAPSHOT_IMPORTED) FIELD(flag, has_frames)

/* Lines of /proc/meminfo. */
enum memory_counter {
	MEMORY_TOTAL,
	MEMORY_FREE,
	MEMORY_BUFFERS,
	MEMORY_CACHED,
	MEMORY_MAPPED,
	MEMORY_SHMEM,
	MEMORY_RECLAIMABLE_SLAB,
	MEMORY_UNRECLAIMABLE_SLAB,
	MEMORY_KERNEL_STACKS,
	MEMORY_PAGE_TABLES,
	MEMORY_SECONDARY_PAGE_TABLES,
	MEMORY_VMALLOC,
	MEMORY_PER_CPU,
	MEMORY_ZSWAP,
	MEMORY_HUGETLB,
	MEMORY_PER_CPU_FREE, /* from /proc/zoneinfo: MemFree leaves these pages out */
	MEMORY_COUNTERS,
};

struct snapshot_counter_event {
	enum memory_counter counter;
	uint64_t bytes;
};
#define SNAPSHOT_COUNTER_CODING CHOICE(counter, MEMORY_COUNTERS - 1) FIELD(value, bytes)

/*
 * Gives a meaning to an id, before its first use: a file, or a kind of anonymous memory such as
 * "[heap]". A second event for an id changes only the problem.
 */
struct snapshot_file_event {
	uint32_t id;
	uint32_t device; /* see DEVICE_NUMBER; both 0 without a file */
	uint64_t inode;
	bool in_memory; /* on tmpfs, which includes memfds and shared anonymous memory */
	const char *name;
	const char *problem; /* why it lacks sections or symbols, or "" */
};
#define SNAPSHOT_FILE_CODING \
	FIELD(step, id) FIELD(value, device) FIELD(value, inode) FIELD(flag, in_memory) \
	FIELD(text, name) FIELD(text, problem)

enum range_kind {
	RANGE_SECTION,
	RANGE_SYMBOL,
	RANGE_KINDS,
};

/* A part of an ELF file. Those of one file and kind come in address order. */
struct snapshot_range_event {
	uint32_t file;
	enum range_kind kind;
	uint64_t start, end; /* as the linker gave them */
	const char *name;
};
#define SNAPSHOT_RANGE_CODING \
	FIELD(value, file) CHOICE(kind, RANGE_KINDS - 1) FIELD(step, start) \
	FIELD(distance, end, body->start) FIELD(text, name)

/* The process's mappings and held objects follow, with its pid. */
struct snapshot_process_event {
	uint32_t parent_pid;
	uint64_t page_table_bytes;
	const char *comm, *cgroup;
	const char *cmdline; /* "" if it was not taken */
	const char *problem; /* why nothing follows, or "" */
};
#define SNAPSHOT_PROCESS_CODING \
	FIELD(value, parent_pid) FIELD(value, page_table_bytes) FIELD(text, comm) \
	FIELD(text, cgroup) FIELD(text, cmdline) FIELD(text, problem)

#define SNAPSHOT_WHOLE_SHARE (UINT64_C(1) << 32)

/*
 * A VMA, or a piece of one: .bss that spills into anonymous memory is a piece that belongs to the
 * ELF file. They come in address order, each followed by its pages.
 */
struct snapshot_mapping_event {
	uint64_t start, end;
	uint32_t flags; /* enum vma_flag */
	uint32_t file;
	bool loaded;          /* it is part of the file's ELF image */
	uint64_t elf_address; /* of its start, if so */
	/* Its mean share, by smaps, in the pages whose map_count is unknown; up to the whole. */
	uint64_t mean_share;
};
#define SNAPSHOT_MAPPING_CODING \
	FIELD(address, start) FIELD(page_distance, end, body->start) FIELD(value, flags) \
	FIELD(value, file) FIELD(flag, loaded) FIELD(address, elf_address) \
	FIELD(value, mean_share)

enum run_flag {
	RUN_SWAPPED = 1 << 0,
	RUN_FILE = 1 << 1, /* page cache or shared memory, as opposed to anonymous */
	RUN_FLAGS = (1 << 2) - 1,
};

/* Present or swapped pages that are alike, in address order. The zero page is left out. */
struct snapshot_run_event {
	uint64_t start, end;
	uint32_t flags;
	/* How many page-table entries have each page, or 0 if unknown: */
	uint32_t sharers;   /* in the snapshot */
	uint32_t map_count; /* on the machine */
};
#define SNAPSHOT_RUN_CODING \
	FIELD(address, start) FIELD(page_distance, end, body->start) CHOICE(flags, RUN_FLAGS) \
	FIELD(value, sharers) FIELD(value, map_count)

/* The process has a descriptor of this file in memory; once for each file. */
struct snapshot_held_event {
	uint32_t file;
	uint64_t bytes; /* of the whole file */
};
#define SNAPSHOT_HELD_CODING FIELD(value, file) FIELD(value, bytes)

enum node_kind {
	NODE_SYSTEM,
	NODE_GROUP,
	NODE_PROCESS,
	NODE_MAPPING,
	NODE_HELD,
	NODE_UNKNOWN,
	NODE_KINDS,
};

/* A node of an imported tree. A parent comes before its children. */
struct snapshot_node_event {
	uint32_t number; /* from 1, which is the root */
	uint32_t parent; /* a lower number; 0 only for the root */
	enum node_kind kind;
	uint64_t bytes; /* the node grows to the sum of its children, if that is more */
	/* Mappings and held objects have no id: those of one name and parent are merged. */
	const char *id, *name;
};
#define SNAPSHOT_NODE_CODING \
	FIELD(step, number) FIELD(step, parent) CHOICE(kind, NODE_KINDS - 1) FIELD(value, bytes) \
	FIELD(text, id) FIELD(text, name)

#define SNAPSHOT_EVENTS(EVENT, BARE) \
	EVENT(37, SNAPSHOT, snapshot_event, snapshot) \
	EVENT(38, SNAPSHOT_COUNTER, snapshot_counter_event, snapshot_counter) \
	EVENT(39, SNAPSHOT_FILE, snapshot_file_event, snapshot_file) \
	EVENT(40, SNAPSHOT_RANGE, snapshot_range_event, snapshot_range) \
	EVENT(41, SNAPSHOT_PROCESS, snapshot_process_event, snapshot_process) \
	EVENT(42, SNAPSHOT_MAPPING, snapshot_mapping_event, snapshot_mapping) \
	EVENT(43, SNAPSHOT_RUN, snapshot_run_event, snapshot_run) \
	EVENT(44, SNAPSHOT_HELD, snapshot_held_event, snapshot_held) \
	EVENT(45, SNAPSHOT_NODE, snapshot_node_event, snapshot_node) \
	BARE(46, SNAPSHOT_END)
