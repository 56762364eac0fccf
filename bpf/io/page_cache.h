/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Who put each of the latest folios in the page cache. A cgroup's limit on I/O holds a read back,
 * and leaves it to a kernel thread that knows nothing of who wanted it.
 */
#pragma once

#include "bpf/task/thread.h"

#define WANTED_FOLIO_SLOTS 16384

struct wanted_folio {
	__u64 folio, time_ns;
	__u64 faulting_task, fault_number; /* see struct tracked_bio */
	struct sender reader;
	__u8 reason; /* enum block_reason */
};

/* Neighbours in a file have neighbouring slots, so one reader never evicts its own. */
static struct wanted_folio wanted_folios[WANTED_FOLIO_SLOTS];

static __always_inline struct wanted_folio *wanted_slot(const struct folio *folio)
{
	return &wanted_folios[(mix(0, (__u64)PEEK(folio, mapping)) + PEEK(folio, index)) %
			      WANTED_FOLIO_SLOTS];
}

/* The folio that the thread is reading in, if any. Compressed data goes to other pages first. */
static __always_inline const struct folio *folio_being_filled(const struct thread *thread)
{
	const struct folio *folio = (const void *)thread->filling.last_folio;

	return folio && FOLIO_HAS(folio, PG_locked) && !FOLIO_HAS(folio, PG_uptodate) &&
			       wanted_slot(folio)->folio == (__u64)folio
		       ? folio
		       : NULL;
}

static __always_inline void note_filling(struct thread *thread, const struct folio *folio)
{
	if (thread->filling.is_submitted || !folio_being_filled(thread))
		thread->filling = (struct filling){ .start = folio_offset(folio) };
	thread->filling.last_folio = (__u64)folio;
}
