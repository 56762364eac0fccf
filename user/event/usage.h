/* Events about what memory is used for: the blocks of a heap, and the pages that are touched. */
#pragma once

#include "event/memory.h"

/* The process's allocator is watched from now on, or no longer. It holds until an exec. */
struct heap_watch_event {
	const char *allocator; /* the name of its file */
	bool stopped;
};
#define HEAP_WATCH_CODING FIELD(text, allocator) FIELD(flag, stopped)

/* A block that was allocated, and picked with a chance of its size over @period_bytes. */
struct heap_block_event {
	uint64_t address, size;
	uint64_t period_bytes;
	uint64_t age_ns; /* 0 except in the state of a continued log */
};
#define HEAP_BLOCK_CODING \
	FIELD(step, address) FIELD(value, size) FIELD(value, period_bytes) FIELD(sparse, age_ns)

/* What meeting one probe on an allocator adds to a thread's time, as scripts/bench measures it. */
#define HEAP_CALL_NS 1200
#define HEAP_MAX_BYTES (1ULL << 48) /* of a size or a period */

/* A block that was picked has been freed. */
struct heap_free_event {
	uint64_t address;
};
#define HEAP_FREE_CODING FIELD(step, address)

#define HEAP_PAGE_BYTES 4096ULL /* whatever the machine's */

/* How many live blocks, picked or not, start in a page where a picked one starts or ends. */
struct heap_page_event {
	uint64_t address;
	uint32_t blocks;
};
#define HEAP_PAGE_CODING FIELD(address, address) FIELD(value, blocks)

/* An estimate of the small objects of one type in an interpreter's own heap. */
struct heap_type_event {
	uint32_t census; /* counts from 1 in each program. A type that one leaves out has few */
	const char *name;
	bool is_class; /* defined in a script */
	uint64_t objects, bytes;
};
#define HEAP_TYPE_CODING \
	FIELD(value, census) FIELD(text, name) FIELD(flag, is_class) FIELD(value, objects) \
	FIELD(value, bytes)

/* Pages that were touched in the period that the next PERIOD event ends. */
struct touched_event {
	uint64_t window; /* its address */
	uint64_t pages[WINDOW_WORDS];
};
#define TOUCHED_CODING \
	FIELD(address, window) FIELD(value, pages[0]) FIELD(value, pages[1]) \
	FIELD(value, pages[2]) FIELD(value, pages[3]) FIELD(value, pages[4]) \
	FIELD(value, pages[5]) FIELD(value, pages[6]) FIELD(value, pages[7])

/* What smaps says of a VMA, for the next PERIOD event. Both are 0 in a VMA that has none. */
struct mapping_use_event {
	uint64_t address; /* any in it; the middle, where it may be growing at either end */
	uint64_t dirty_bytes, lazy_bytes;
};
#define MAPPING_USE_CODING \
	FIELD(address, address) FIELD(address, dirty_bytes) FIELD(address, lazy_bytes)

/* Ends a period in which the touches of a process were measured. */
struct period_event {
	uint64_t length_ns; /* 0 if they were not, as in an smaps file */
	uint64_t locked_ns; /* for which the measuring could have held up its mapping calls */
};
#define PERIOD_CODING FIELD(value, length_ns) FIELD(value, locked_ns)

#define USAGE_EVENTS(EVENT, BARE) \
	EVENT(57, HEAP_WATCH, heap_watch_event, heap_watch) \
	EVENT(58, HEAP_BLOCK, heap_block_event, heap_block) \
	EVENT(59, HEAP_FREE, heap_free_event, heap_free) \
	EVENT(60, HEAP_PAGE, heap_page_event, heap_page) \
	EVENT(61, HEAP_TYPE, heap_type_event, heap_type) \
	EVENT(62, TOUCHED, touched_event, touched) \
	EVENT(63, MAPPING_USE, mapping_use_event, mapping_use) \
	EVENT(64, PERIOD, period_event, period)
