/*
 * Entries of an unwind table: an FDE describes one function, and a CIE what several have in common.
 * This reads as much of them as it takes to find one and to know that it is safe to give to libdw.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes laid out as .eh_frame or as .debug_frame. */
struct frame_section {
	uint8_t *bytes;
	size_t size;
	uint64_t address;
	bool is_debug_frame;
};

struct frame_entry {
	uint64_t start, end; /* of the function */
	size_t offset;       /* of its FDE in the section */
};

/* Gives each well-formed FDE in turn. Start @position at 0. */
bool frame_entry_next(const struct frame_section *section, size_t *position,
		      struct frame_entry *entry);

/* libdw allocates for any register number and any nesting that the instructions ask for. */
bool frame_entry_is_modest(const struct frame_section *section, const struct frame_entry *entry);
