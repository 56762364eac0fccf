/* How a log is cut into chunks. docs/log-format.md is the specification. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LOG_MAGIC "\x89VMBPF\r\n"
#define LOG_MAGIC_BYTES 8

static inline bool log_has_magic(const uint8_t *head, size_t size)
{
	return size >= LOG_MAGIC_BYTES && memcmp(head, LOG_MAGIC, LOG_MAGIC_BYTES) == 0;
}
