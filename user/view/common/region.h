/* Names a VMA for people, with a guess at what an anonymous one is for. */
#pragma once

#include "model/memory/map/space.h"

#define ARENA_BYTES (64 * MIB)

enum region_guess {
	GUESS_NONE,
	GUESS_THREAD_STACK,
	GUESS_ARENA,    /* a heap of one of glibc's secondary malloc arenas */
	GUESS_LABELLED, /* the first of one for each enum region_use, which a runtime has stated */
};

/* From its shape and its neighbours. Only writable memory gets a guess. */
enum region_guess region_guess(const struct space *space, const struct vma *vma);
/* Such as "thread_stack"; NULL for none. */
const char *region_guess_name(enum region_guess guess);
/* Its name, or else a few words in brackets. A guess ends in a question mark. */
const char *region_label(const struct vma *vma, enum region_guess guess);
