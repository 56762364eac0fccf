/* The counters that every thread, process, descriptor and file keeps in the same shape. */
#pragma once

#include "event/io.h"

#define DESCRIPTOR_KINDS (DESCRIPTOR_OTHER + 1)

struct io_usage {
	/* System calls. */
	uint64_t read_bytes[DESCRIPTOR_KINDS], write_bytes[DESCRIPTOR_KINDS];
	uint64_t kind_ns[DESCRIPTOR_KINDS];
	uint64_t calls[IO_CLASSES], class_ns[IO_CLASSES];
	uint64_t slowest_call_ns;
	uint64_t failed_calls;

	/* Block requests. */
	uint64_t block_bytes[BLOCK_OPERATIONS], requests[BLOCK_OPERATIONS];
	uint64_t timed_requests, queue_ns, device_ns; /* a lost request is counted but not timed */
	uint64_t failed_requests;
	uint64_t direct_read_bytes, direct_write_bytes, readahead_bytes;
	uint64_t fault_requests, fault_wait_ns;

	/* Faults in mappings of a file. */
	uint64_t faulted_bytes, major_faults;

	uint64_t allocated_pages, freed_pages;
};

void io_usage_add(struct io_usage *into, const struct io_usage *from);
void io_usage_count_block(struct io_usage *usage, const struct block_event *block);
void io_usage_count_missed(struct io_usage *usage, const struct missed_io_event *missed);

/* Leaves the bytes to the caller, as a transfer reads one descriptor and writes another. */
static inline void io_usage_count_call(struct io_usage *usage, const struct io_call_event *call,
				       enum io_class class, enum descriptor_kind kind)
{
	usage->calls[class]++;
	usage->class_ns[class] += call->latency_ns;
	usage->kind_ns[kind] += call->latency_ns;
	if (call->latency_ns > usage->slowest_call_ns)
		usage->slowest_call_ns = call->latency_ns;
	if (io_call_failed(call))
		usage->failed_calls++;
}

/* Over all kinds, classes or operations. */
uint64_t io_usage_read_bytes(const struct io_usage *usage);
uint64_t io_usage_write_bytes(const struct io_usage *usage);
uint64_t io_usage_calls(const struct io_usage *usage);
uint64_t io_usage_call_ns(const struct io_usage *usage);
uint64_t io_usage_requests(const struct io_usage *usage);
/* Read from and written to disks. */
uint64_t io_usage_block_bytes(const struct io_usage *usage);

/* How much would be hidden by folding this usage into "others"; 0 if nothing was counted. */
uint64_t io_usage_weight(const struct io_usage *usage);

/* Since counting started. Latencies are those of block requests, from issue to completion. */
struct io_totals {
	uint64_t block_read_bytes, block_write_bytes, block_requests, block_latency_sum_ns;
	uint64_t file_read_bytes, file_write_bytes, net_read_bytes, net_write_bytes;
};
