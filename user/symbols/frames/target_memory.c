#include "symbols/frames/target_memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "base/alloc.h"

static ssize_t read_some(uint32_t pid, uint64_t address, void *into, size_t size)
{
	return process_vm_readv((pid_t)pid, &(struct iovec){ into, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0);
}

bool target_read(uint32_t pid, uint64_t address, void *into, size_t size)
{
	if (read_some(pid, address, into, size) == (ssize_t)size)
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
