/* Which pages of an address space are touched, period after period, and what the last one showed.
 */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "event/usage.h"
#include "model/memory/pages/page_run.h"

#define HEAT_SHADES 64
#define HEAT_FULL_SHADE 9
#define HEAT_REGION_BYTES (2 * MIB)

/* A window that has none of these has been idle in every period. */
struct heat_window {
	struct page_bits touched;           /* in the period that is being reported */
	uint8_t idle_periods[WINDOW_PAGES]; /* in a row, up to UINT8_MAX */
};

struct heat_mapping {
	uint64_t start, end;
	char *name;
	uint64_t period_end_ns;
	uint64_t resident_bytes, touched_bytes, touched_regions;
	struct mapping_use_event use;
	char shades[HEAT_SHADES + 1]; /* a digit for the touched share of each part */
};

/* What one stack has made; or, where there is no stack, one mapping. */
struct heat_owner {
	uint32_t stack, agent;
	size_t mapping; /* the index of the first that it is in */
	uint64_t resident_bytes, cold_bytes;
	uint64_t idle_periods; /* summed over the cold pages */
};

/* Neighbouring regions that are in use, and in small pages. */
struct huge_candidate {
	size_t mapping;
	uint64_t start, end;
	uint64_t saved_entries, added_bytes;
};

struct heat {
	/* For the period that is being reported: */
	struct id_map windows; /* by number */
	struct id_map uses;    /* by address */
	/* Of the last whole one: */
	struct period_event period;
	ARRAY(struct heat_mapping) mappings;
	ARRAY(struct heat_owner) owners;
	ARRAY(struct huge_candidate) candidates;
	/* Of all: */
	uint64_t periods, total_ns, most_locked_ns;
	ARRAY(struct heat_mapping) history; /* the largest mappings of the latest periods */
};

void heat_destroy(struct heat *heat);
void heat_touch(struct heat *heat, uint64_t window, const struct touched_event *event);
void heat_state_use(struct heat *heat, const struct mapping_use_event *use);

/* NULL unless one of its pages has been touched. */
static inline struct heat_window *heat_window(const struct heat *heat, uint64_t window)
{
	return id_map_get(&heat->windows, window);
}

/* Ages the pages, and empties the lists of the last period for the caller to fill. */
void heat_begin_report(struct heat *heat, const struct period_event *period);
void heat_end_report(struct heat *heat);
size_t heat_own_bytes(const struct heat *heat);
