/*
 * A naive address space, one record a page, that sends the events a live trace would. It is the
 * reference for the model. Its functions take page numbers, which count from TOY_BASE.
 */
#pragma once

#include <sys/mman.h>

#include "model/story.h"

/* Aligned like a glibc arena, and close below a boundary of the page tree's upper nodes. */
#define TOY_BASE (8 * GIB - 64 * MIB)
#define TOY_FILES 3
#define RW (PROT_READ | PROT_WRITE)
#define PAGES(bytes) ((size_t)((bytes) / PAGE))

struct toy_page {
	bool mapped, huge;
	uint8_t presence;    /* enum page_presence */
	uint8_t file;        /* 0 for none */
	uint8_t hidden_flag; /* splits VMAs without showing in them */
	uint32_t flags, file_page, creator;
};

struct toy {
	struct story *story;
	uint32_t pid;
	size_t count;
	struct toy_page pages[];
};

static inline uint64_t toy_address(size_t page)
{
	return TOY_BASE + page * PAGE;
}

/* An empty address space for the story's current process. Release it with free(). */
struct toy *toy_create(struct story *story, size_t pages);
struct toy *toy_fork(const struct toy *parent, uint32_t pid);

/* The VMA that holds a mapped page. */
struct vma_info toy_vma(const struct toy *toy, size_t page);
/* One window's pages as an event. */
struct pages_event toy_window(const struct toy *toy, size_t window, enum change_cause cause);

/* @protection is PROT_*; the mapping replaces whatever was there. */
void toy_mmap(struct toy *toy, size_t first, size_t count, uint32_t protection, uint8_t file);
void toy_munmap(struct toy *toy, size_t first, size_t count);
void toy_mprotect(struct toy *toy, size_t first, size_t count, uint32_t protection);
/* Knows MADV_DONTNEED, MADV_FREE, MADV_POPULATE_WRITE, MADV_DONTFORK and MADV_DOFORK. */
void toy_madvise(struct toy *toy, size_t first, size_t count, uint32_t advice);
/* The old range is wholly mapped; the new one starts there or lies apart. */
void toy_mremap(struct toy *toy, size_t first, size_t count, size_t target, size_t new_count);

/* Writes to each mapped page that is not resident. */
void toy_touch(struct toy *toy, size_t first, size_t count);
/* These are found by a check. The first does nothing unless one VMA covers the window. */
void toy_collapse(struct toy *toy, size_t window);
void toy_reclaim(struct toy *toy, size_t first, size_t count);

/* A test whose state is a toy of 256 MiB in a story of its own. */
#define TOY_TEST(test) cmocka_unit_test_setup_teardown(test, toy_set_up, toy_tear_down)
int toy_set_up(void **state);
int toy_tear_down(void **state);
