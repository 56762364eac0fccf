/*
 * A sample of the live blocks of one address space's malloc, with what each stack has allocated.
 * A block stands for as many others as were passed over for it.
 */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "event/trace.h"
#include "event/usage.h"
#include "model/memory/pages/page_tree.h"

#define HEAP_TREND_SLOTS 16

struct heap_sample {
	struct heap_block_event block;
	uint64_t born_ns; /* it wraps around for one from before a continued log */
	uint32_t stack;
};

/* Where a sample starts or ends. */
struct heap_page {
	uint32_t samples;
	bool is_counted;
	uint32_t blocks; /* that start in it, sampled or not */
};

/* The estimates for one stack. */
struct heap_flow {
	uint32_t stack;
	uint64_t samples, live_bytes;
	uint64_t allocated_bytes;         /* since counting started, and what was live then */
	uint64_t trend[HEAP_TREND_SLOTS]; /* live_bytes at the end of each slot */
};

/* What a flow's blocks come to at one moment. */
struct heap_row {
	struct heap_flow flow;
	double blocks, variance; /* that of live_bytes */
	uint64_t mean_age_ns;
	uint64_t pinned_bytes; /* the resident pages that they are in, shared out */
};

/* The rows, and the parts of the resident heap. */
struct heap_reckoning {
	ARRAY(struct heap_row) rows; /* in no order */
	uint64_t time_ns;
	uint64_t live_bytes, holes_bytes, returnable_bytes, earlier_bytes;
	uint64_t error_bytes; /* of the pages that blocks are in, and so of returnable_bytes */
};

struct heap {
	char *allocator;
	uint64_t since_ns;
	struct id_map samples, pages; /* by address */
	struct id_map flows;          /* by stack */
	/* The slots run from the first call to the latest, and double when they are all used. */
	uint64_t first_call_ns, latest_call_ns, slot_ns;
	unsigned filled_slots;
	struct page_tree earlier; /* resident since before the watch, so with unknown blocks */
	struct page_tree used;    /* by a sample at some time, and still mapped */
	bool is_stopped;
	struct heap_reckoning at_stop;
};

/* @resident are the pages of its address space. */
struct heap *heap_create(const char *allocator, const struct page_tree *resident, uint64_t time_ns);
void heap_destroy(struct heap *heap);

void heap_add_block(struct heap *heap, const struct heap_block_event *block, uint32_t stack,
		    uint64_t time_ns);
void heap_free_block(struct heap *heap, uint64_t address, uint64_t time_ns);
void heap_count_page(struct heap *heap, const struct heap_page_event *page);
void heap_reset_activity(struct heap *heap, uint64_t time_ns);

void heap_mark_stacks(const struct heap *heap, struct stack_set *needed);
void heap_drop_stacks(struct heap *heap, const struct stack_set *dropped);

/* What @flow had live after this many quarters of the time from the first call to the latest. */
uint64_t heap_live_at_quarter(const struct heap *heap, const struct heap_flow *flow,
			      unsigned quarters);
/* Roughly the memory that vmbpf itself needs for it. */
size_t heap_own_bytes(const struct heap *heap);

/* How many blocks a sample stands for. */
static inline double heap_sample_weight(const struct heap_block_event *block)
{
	return (double)MAX(block->period_bytes, MAX(block->size, 1)) / (double)MAX(block->size, 1);
}

static inline uint64_t heap_sample_bytes(const struct heap_block_event *block)
{
	return block->size ? MAX(block->period_bytes, block->size) : 0;
}

static inline uint64_t heap_last_address(const struct heap_block_event *block)
{
	return block->address + MAX(block->size, 1) - 1;
}
