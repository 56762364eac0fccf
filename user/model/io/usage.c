#include "model/io/usage.h"

#include <string.h>

#include "base/macros.h"

#define SUM(array) sum(array, ARRAY_SIZE(array))

static uint64_t sum(const uint64_t *values, size_t count)
{
	uint64_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += values[i];
	return total;
}

/* Every member is a uint64_t, and all but one are sums. */
void io_usage_add(struct io_usage *into, const struct io_usage *from)
{
	uint64_t slowest_call_ns = MAX(into->slowest_call_ns, from->slowest_call_ns);
	uint64_t totals[sizeof(*into) / sizeof(uint64_t)];
	uint64_t addends[ARRAY_SIZE(totals)];

	memcpy(totals, into, sizeof(totals));
	memcpy(addends, from, sizeof(addends));
	for (size_t i = 0; i < ARRAY_SIZE(totals); i++)
		totals[i] += addends[i];
	memcpy(into, totals, sizeof(totals));
	into->slowest_call_ns = slowest_call_ns;
}

void io_usage_count_block(struct io_usage *usage, const struct block_event *block)
{
	usage->block_bytes[block->operation] += block->bytes;
	if (block->operation == BLOCK_READ && block->reason == REASON_DIRECT)
		usage->direct_read_bytes += block->bytes;
	if (block->operation == BLOCK_WRITE && block->reason == REASON_DIRECT)
		usage->direct_write_bytes += block->bytes;
	if (block->reason == REASON_READAHEAD)
		usage->readahead_bytes += block->bytes;
	if (!block->counts_request)
		return;
	usage->requests[block->operation]++;
	if (block->device_ns) {
		usage->timed_requests++;
		usage->queue_ns += block->queue_ns;
		usage->device_ns += block->device_ns;
	}
	usage->failed_requests += block->error != 0;
	if (block->reason == REASON_FAULT) {
		usage->fault_requests++;
		usage->fault_wait_ns += block->queue_ns + block->device_ns;
	}
}

void io_usage_count_missed(struct io_usage *usage, const struct missed_io_event *missed)
{
	if (missed->disk) {
		enum block_operation operation = missed->write ? BLOCK_WRITE : BLOCK_READ;

		usage->requests[operation] += missed->count;
		usage->block_bytes[operation] += missed->bytes;
	} else {
		uint64_t *bytes = missed->write ? usage->write_bytes : usage->read_bytes;

		usage->calls[missed->write ? IO_CLASS_WRITE : IO_CLASS_READ] += missed->count;
		bytes[missed->kind] += missed->bytes;
	}
}

uint64_t io_usage_read_bytes(const struct io_usage *usage)
{
	return SUM(usage->read_bytes);
}

uint64_t io_usage_write_bytes(const struct io_usage *usage)
{
	return SUM(usage->write_bytes);
}

uint64_t io_usage_calls(const struct io_usage *usage)
{
	return SUM(usage->calls);
}

uint64_t io_usage_call_ns(const struct io_usage *usage)
{
	return SUM(usage->class_ns);
}

uint64_t io_usage_requests(const struct io_usage *usage)
{
	return SUM(usage->requests);
}

uint64_t io_usage_block_bytes(const struct io_usage *usage)
{
	return usage->block_bytes[BLOCK_READ] + usage->block_bytes[BLOCK_WRITE];
}

/* A microsecond in a call on a disk file counts as a byte, so that a slow fsync matters too. */
uint64_t io_usage_weight(const struct io_usage *usage)
{
	return io_usage_read_bytes(usage) + io_usage_write_bytes(usage) + SUM(usage->block_bytes) +
	       usage->faulted_bytes / (4 * KIB) + io_usage_calls(usage) + io_usage_requests(usage) +
	       usage->kind_ns[DESCRIPTOR_DISK] / NS_PER_US +
	       (usage->allocated_pages + usage->freed_pages) * 4 * KIB;
}
