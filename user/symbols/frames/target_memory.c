#include "symbols/frames/target_memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "base/id_map.h"

/* No block spans two pages, so none is made resident that would not have been. */
#define BLOCK_BYTES 512
#define BLOCKS 256

static struct block {
	uint64_t reading, address;
	uint32_t pid;
	bool is_readable;
	uint8_t bytes[BLOCK_BYTES];
} blocks[BLOCKS];
static uint64_t readings;
static bool is_reading;

static ssize_t read_some(uint32_t pid, uint64_t address, void *into, size_t size)
{
	return process_vm_readv((pid_t)pid, &(struct iovec){ into, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0);
}

void target_begin_reading(void)
{
	readings++;
	is_reading = true;
}

void target_end_reading(void)
{
	is_reading = false;
}

static bool read_from_block(uint32_t pid, uint64_t address, void *into, size_t size)
{
	uint64_t start = align_down(address, BLOCK_BYTES);
	struct block *block = &blocks[hash_u64(start) % BLOCKS];

	if (block->reading != readings || block->address != start || block->pid != pid) {
		block->reading = readings;
		block->address = start;
		block->pid = pid;
		block->is_readable =
			read_some(pid, start, block->bytes, BLOCK_BYTES) == BLOCK_BYTES;
	}
	memcpy(into, block->bytes + (address - start), size);
	return block->is_readable;
}

bool target_read(uint32_t pid, uint64_t address, void *into, size_t size)
{
	if (is_reading && size && size <= BLOCK_BYTES - address % BLOCK_BYTES
		    ? read_from_block(pid, address, into, size)
		    : read_some(pid, address, into, size) == (ssize_t)size)
		return true;
	memset(into, 0, size);
	return false;
}

uint64_t target_number(uint32_t pid, uint64_t address, size_t size)
{
	uint64_t number = 0;

	target_read(pid, address, &number, size);
	return number;
}

void *target_copy(uint32_t pid, uint64_t address, uint64_t size, uint64_t limit)
{
	void *copy = size <= limit ? xcalloc(size + 1, 1) : NULL;

	if (!copy || target_read(pid, address, copy, size))
		return copy;
	free(copy);
	return NULL;
}

bool target_text(uint32_t pid, uint64_t address, char *text, size_t size)
{
	ssize_t length = read_some(pid, address, text, size - 1);

	text[length > 0 ? length : 0] = '\0';
	return *text;
}

bool target_is_readable(uint32_t pid)
{
	char byte;

	return read_some(pid, 0, &byte, 1) > 0 || errno == EFAULT;
}
