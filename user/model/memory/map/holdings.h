/*
 * What each stack holds of each address space, now and at the peak. A row saves its value at its
 * first change after a new peak, so following the peak takes constant time for each event.
 */
#pragma once

#include "base/id_map.h"
#include "model/memory/map/creators.h"
#include "model/stack/name_pool.h"

struct held {
	uint64_t resident_bytes, mapped_bytes;
};

/* The parts of one address space that have the same creator and the same name. */
struct holding {
	uint32_t pid, stack;
	uint8_t agent;
	bool estimated; /* see struct creation */
	bool is_file;
	const char *name; /* of its VMAs */
	struct held now, saved;
	uint64_t saved_at;        /* the number of the peak that it was saved for */
	uint64_t start_bytes;     /* resident when counting started */
	uint64_t marked_bytes[2]; /* resident at the older and at the newer mark */
};

/* Zeroed, but for the pool, it is empty. */
struct holdings {
	struct name_pool *names;
	struct id_map rows;
	uint64_t peaks; /* how many there have been */
	uint64_t start_ns, marked_ns[2];
	size_t sweep_at;
};

/* Who holds, apart from the creator. */
struct holder {
	uint64_t space; /* a number that no other address space has */
	uint32_t pid;
	bool is_file;
	const char *name; /* in the pool */
};

void holdings_deinit(struct holdings *holdings);

/* Adds the row if need be. It lasts while anything is mapped under it. */
struct holding *holdings_row(struct holdings *holdings, const struct holder *holder,
			     const struct creation *creation);

/* The amounts wrap around for a decrease. */
static inline void holdings_add(const struct holdings *holdings, struct holding *row,
				struct held more)
{
	if (row->saved_at != holdings->peaks) {
		row->saved = row->now;
		row->saved_at = holdings->peaks;
	}
	row->now.resident_bytes += more.resident_bytes;
	row->now.mapped_bytes += more.mapped_bytes;
}

static inline void holdings_mark_peak(struct holdings *holdings)
{
	holdings->peaks++;
}

static inline struct held holding_at_peak(const struct holdings *holdings,
					  const struct holding *row)
{
	return row->saved_at == holdings->peaks ? row->saved : row->now;
}

/* Makes the present both the start and the peak. */
void holdings_restart(struct holdings *holdings, uint64_t time_ns);
/* Marks the present each time that the trace has doubled, so the older mark is past its start-up.
 */
void holdings_tick(struct holdings *holdings, uint64_t time_ns);

#define HOLDINGS_FOR_EACH(row, holdings)                                                           \
	ID_MAP_FOR_EACH(const struct holding, row, &(holdings)->rows)
