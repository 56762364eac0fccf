/* Events about the trace itself: where it was taken, how it is paced, and what it missed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What can be captured; a set of these is a bit mask. */
enum source {
	SOURCE_MAPPINGS = 1 << 0, /* the address space and its resident pages */
	SOURCE_FAULTS = 1 << 1,
	SOURCE_BLOCK = 1 << 2,
	SOURCE_FILES = 1 << 3, /* I/O system calls */
	SOURCE_ALLOCATIONS = 1 << 4,
	SOURCE_INTERFACES = 1 << 5,
	SOURCE_CALLS = 1 << 6, /* the functions named by --probe */
	SOURCE_HEAP = 1 << 7,
};

#define SOURCES_DEFAULT (SOURCE_MAPPINGS | SOURCE_FAULTS | SOURCE_BLOCK | SOURCE_FILES)

enum stack_mode {
	STACKS_NONE,
	STACKS_SAMPLED,
	STACKS_ALL,
};

/* Always the first event. */
struct start_event {
	const char *version, *kernel, *architecture;
	uint32_t page_size;
	uint32_t cpus;
	uint64_t monotonic_ns, realtime_ns; /* both clocks at time 0 */
	uint64_t interval_ns;               /* between summaries; 0 for none */
	uint64_t tick_ns;                   /* between ticks; it divides the interval */
	uint64_t max_map_count;             /* 0 if unknown */
	uint32_t sources;                   /* those captured */
	enum stack_mode stacks;
	uint32_t stacks_per_second; /* the limit, for each kind of event, when they are sampled */
	bool residency_unknown;     /* there will be no page events, as in a maps file */
	/* The trace began earlier; all up to the ready event restates what it knew. */
	bool continued;
	bool without_syscalls;    /* no probe saw system calls, so mapping calls have no errors or
				     times */
	bool light;               /* that, and only a sample of the faults has events */
	uint64_t available_bytes; /* the machine's MemAvailable; 0 if unknown */
	bool has_waits;           /* for memory; see event/pressure.h */
	uint64_t period_ns;       /* of --working-set; 0 for none */
};
#define START_CODING \
	FIELD(text, version) FIELD(text, kernel) FIELD(text, architecture) \
	FIELD(value, page_size) FIELD(value, cpus) FIELD(value, monotonic_ns) \
	FIELD(value, realtime_ns) FIELD(value, interval_ns) FIELD(value, tick_ns) \
	FIELD(value, max_map_count) FIELD(value, sources) CHOICE(stacks, STACKS_ALL) \
	FIELD(value, stacks_per_second) FIELD(flag, residency_unknown) FIELD(flag, continued) \
	FIELD(flag, without_syscalls) FIELD(flag, light) FIELD(value, available_bytes) \
	FIELD(flag, has_waits) FIELD(value, period_ns)

/* The mirror has just been checked against the kernel. Tick n is due at n * tick_ns. */
struct tick_event {
	uint64_t number; /* a paused tracer skips some */
};
#define TICK_CODING FIELD(step, number)

enum end_reason {
	END_TARGETS_EXITED,
	END_DURATION,
	END_SIGNAL,
	END_OUTPUT_FAILED,
	END_CONTINUED, /* only the log ends: it was rotated, or written by a flight recorder */
};

/* Always the last event, unless the recording was cut off. */
struct end_event {
	enum end_reason reason;
};
#define END_CODING CHOICE(reason, END_CONTINUED)

enum loss_kind {
	LOSS_TASKS,
	LOSS_MAPPINGS, /* mapping calls, and read-backs of VMAs or pages */
	LOSS_FAULTS,
	LOSS_FILE_IO,
	LOSS_BLOCK_IO,
	LOSS_CALLS, /* entries and exits of functions, those of an allocator too */
	LOSS_KINDS,
};

enum loss_cause {
	LOSS_RING_FULL,   /* a larger --buffer helps */
	LOSS_KERNEL_BUSY, /* the kernel skipped a probe, or had no room for its state */
	LOSS_LOG_DAMAGED, /* only from a log's reader, which cannot know their kind */
};

/* Events were lost between the previous tick or loss and now. */
struct loss_event {
	enum loss_kind kind;
	enum loss_cause cause;
	uint64_t count;
};
#define LOSS_CODING CHOICE(kind, LOSS_KINDS - 1) CHOICE(cause, LOSS_LOG_DAMAGED) FIELD(value, count)

/* A source that was asked for cannot be had. If start_event.sources has it, only a part cannot. */
struct unavailable_event {
	enum source source;
	const char *reason;
};
#define UNAVAILABLE_CODING FIELD(value, source) FIELD(text, reason)

/* Logs hold these numbers: add to the end. */
enum language {
	LANGUAGE_NATIVE, /* machine code, of a language that is not known */
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_PYTHON,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	LANGUAGES,
};

#define PLACE_FILE_MAX 511

/* Where a frame is in its source. */
struct frame_place {
	const char *file; /* "" if it is unknown */
	uint32_t line;    /* 0 if it is unknown */
	enum language language;
};

/* Gives a meaning to an id, before the first event that uses it. Ids count up from 1. */
struct stack_event {
	uint32_t id;
	uint32_t depth;
	/* Innermost first: "function (module)", or "module+0xoffset" where there is no symbol. */
	const char *const *frames;
	bool truncated;                   /* the outermost frames are missing */
	const struct frame_place *places; /* one for each frame; or NULL, unlike other pointers */
	bool replaces; /* the id has been defined, and these are better names for the same code */
};
#define STACK_CODING \
	FIELD(step, id) FIELD(flag, truncated) FIELD(count, depth, STACK_MAX_DEPTH) \
	CUSTOM(frames) CUSTOM(places) FIELD(flag, replaces)

/*
 * Describes an ELF file before the first stack that passes through it, and perhaps again later.
 * Frames call it by the last component of its path.
 */
struct module_event {
	const char *path;     /* as the process sees it */
	const char *build_id; /* in hex; "" for none */
};
#define MODULE_CODING FIELD(text, path) FIELD(text, build_id)

/*
 * These ids are free to be defined anew. What was counted under them goes to the rows that have no
 * stack, at the last event of a series.
 */
struct stacks_dropped_event {
	uint32_t word; /* bit n of the mask is the id 64 * word + n */
	uint64_t mask;
	bool last;
};
#define STACKS_DROPPED_CODING FIELD(step, word) FIELD(value, mask) FIELD(flag, last)

/* Sums to hold the events against. Logs hold these numbers: add to the end. */
enum counter {
	/* By the kernel's own accounting, for the event's process: */
	COUNTER_DISK_READ,  /* bytes that it had fetched from storage */
	COUNTER_DISK_WRITE, /* bytes that it dirtied or wrote directly */
	COUNTER_CALL_READ,  /* bytes that read() and its kin returned, which recv() is not */
	COUNTER_CALL_WRITE,
	/* For the whole trace: */
	COUNTER_DIRTIED,     /* bytes that the probes saw targets dirty */
	COUNTER_CGROUP_READ, /* bytes, by io.stat of the cgroup that is traced */
	COUNTER_CGROUP_WRITE,
	COUNTER_UNTRACED, /* descendants that the targets had at the attach, and that were left out
			   */
	COUNTER_HUGE_SAMPLES, /* base pages inside anonymous huge ones that were looked at */
	COUNTER_HUGE_ZEROS,   /* those of them that held nothing but zeros */
	COUNTER_HEAP_CALLS,   /* that met a probe on an allocator */
	COUNTERS,
};

/* How much a counter has grown since its last event. One that has had no event is unknown. */
struct counter_event {
	enum counter counter;
	uint64_t amount;
};
#define COUNTER_CODING CHOICE(counter, COUNTERS - 1) FIELD(value, amount)

/* What the trace has cost since the last such event. */
struct cost_event {
	uint64_t cpu_ns;       /* of vmbpf's own threads */
	uint64_t added_ns;     /* to the targets' threads; an estimate */
	uint64_t memory_bytes; /* the most that vmbpf has had resident so far */
};
#define COST_CODING FIELD(value, cpu_ns) FIELD(value, added_ns) FIELD(address, memory_bytes)

/* A sentence for the health view, such as why a runtime's frames have no names. */
struct notice_event {
	const char *text;
};
#define NOTICE_CODING FIELD(text, text)

#define STACK_MAX_DEPTH 128
#define STACK_MAX_ID 65535
/* The only frame of the stack that stands in for new ones while every id is in use. */
#define STACK_TABLE_FULL "(vmbpf's table of stacks was full)"

struct stack_set {
	uint64_t words[(STACK_MAX_ID + 1) / 64];
};

static inline bool stack_set_has(const struct stack_set *set, uint32_t id)
{
	return id <= STACK_MAX_ID && set->words[id / 64] >> id % 64 & 1;
}

static inline void stack_set_add(struct stack_set *set, uint32_t id)
{
	if (id <= STACK_MAX_ID)
		set->words[id / 64] |= UINT64_C(1) << id % 64;
}

#define TRACE_EVENTS(EVENT, BARE) \
	EVENT(0, START, start_event, start) \
	BARE(1, READY) /* the state at attach is complete; activity may have begun before */ \
	EVENT(2, TICK, tick_event, tick) \
	EVENT(3, END, end_event, end) \
	EVENT(4, LOSS, loss_event, loss) \
	BARE(5, RESYNC) /* a process's map is about to be read again, after a loss or a mismatch */ \
	EVENT(6, UNAVAILABLE, unavailable_event, unavailable) \
	EVENT(7, STACK, stack_event, stack_definition) \
	EVENT(48, MODULE, module_event, module) \
	EVENT(50, STACKS_DROPPED, stacks_dropped_event, stacks_dropped) \
	EVENT(51, COUNTER, counter_event, counter) \
	EVENT(54, COST, cost_event, cost) \
	EVENT(55, NOTICE, notice_event, notice)
