/* The measures of sharing, which docs/guides/snapshot.md defines. */
#pragma once

#include "event/snapshot.h"

enum measure {
	MEASURE_VM,
	MEASURE_MAPPED,
	MEASURE_EFFECTIVE_MAPPED,
	MEASURE_SOLE_MAPPED,
	MEASURE_RESIDENT,
	MEASURE_EFFECTIVE_RESIDENT,
	MEASURE_WRITABLE,
	MEASURE_PSS,
	MEASURE_OWN,
	MEASURE_SWAPPED,
	MEASURE_HUGETLB,
	MEASURE_PHYSICAL,      /* PSS with hugetlb pages: what the tree charges */
	MEASURE_PHYSICAL_FILE, /* the part of that which is not anonymous */
	MEASURES,
};

/* In bytes. A double holds whole ones exactly, up to 8 PiB. */
struct measures {
	double of[MEASURES];
};

/* What one byte of @run adds to each measure but vm. */
struct measures measures_per_byte(const struct snapshot_mapping_event *mapping,
				  const struct snapshot_run_event *run);

static inline void measures_add(struct measures *sum, const struct measures *part, double times)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		sum->of[measure] += part->of[measure] * times;
}

/* To a thousandth of a byte, which hides the rounding errors of long sums; never negative. */
double measure_rounded(double bytes);
/* The same, rounded down to a byte, and at most SNAPSHOT_MAX_BYTES. */
uint64_t measure_whole(double bytes);
