/* A library that is mapped straight from a zip file, such as an APK, where it is stored whole. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct archive_entry {
	uint64_t start, size;
	char name[NAME_MAX + 1]; /* without its directories */
};

/* The stored entry that holds the byte at @offset. False if there is none, or it is no zip file. */
bool archive_find(int archive, uint64_t offset, struct archive_entry *entry);
/* A descriptor for a copy of it, or -1. */
int archive_extract(int archive, const struct archive_entry *entry);
