/* Changes bytes in the code of a process that is stopped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct code_patcher {
	uint32_t thread;
	int memory; /* its mem file, for reading too; negative if that cannot be opened */
	bool is_seized;
	int pending_signal;
};

struct code_patcher code_patcher_open(uint32_t thread);
/* The bytes must lie in one aligned word. */
bool code_patcher_write(struct code_patcher *patcher, uint64_t address, const void *bytes,
			size_t size);
void code_patcher_close(struct code_patcher *patcher);
