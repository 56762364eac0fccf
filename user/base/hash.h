/* Fast 64-bit hashes. They are the same in every run, which keeps replay equal to the live run. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The SplitMix64 finaliser: one-to-one, and every input bit reaches every output bit. */
static inline uint64_t hash_u64(uint64_t value)
{
	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
	value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
	return value ^ (value >> 31);
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t value)
{
	return hash_u64(hash + value + 0x9e3779b97f4a7c15);
}

static inline uint64_t hash_bytes(const void *data, size_t size)
{
	const unsigned char *bytes = data;
	uint64_t hash = size;
	uint64_t word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = hash_combine(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *bytes++;
	return hash_combine(hash, word);
}

static inline uint64_t hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}
