/*
 * The size of the live address spaces over time, in bounded memory. Time is cut into buckets, which
 * double in width whenever there are too many; each keeps its last state and its maxima.
 */
#pragma once

#include "model/memory/books.h"

#define SERIES_MAX_POINTS 512
#define RATIO_STEPS 10000

struct series_point {
	uint64_t time_ns; /* of the last change in the bucket */
	struct usage usage;
	uint64_t operations[OPERATIONS]; /* since counting started */
	uint64_t max_real_bytes;
	struct sizes max;
	uint64_t max_counted_vmas, max_counted_vm_bytes;
};

/* The first moment of a maximum. */
struct peak_record {
	uint64_t value, time_ns, events;
};

struct series {
	const struct space_commons *commons;
	const struct usage *usage;
	const uint64_t *operations;
	uint64_t start_ns, bucket_ns, bucket_end_ns;
	uint64_t now_ns;
	struct series_point open; /* its usage and operations are filled in when it is closed */
	ARRAY(struct series_point) closed;
	struct peak_record peaks[PEAKS];
	struct peak_record real_peak; /* with each page counted once */
	uint64_t repeated_at_peak;    /* the bytes that the peak of RSS counts more than once */
	struct sizes most;            /* with libraries and guards */
	uint64_t least_peak_bytes;    /* by the kernel's mark, where that was above what the events
					 showed */
	uint64_t time_at_ratio_ns[RATIO_STEPS +
				  1]; /* resident over virtual size, to the nearest step */
};

/* Starts afresh on a zeroed or used series, which follows @books from now on. */
void series_restart(struct series *series, const struct books *books);
void series_deinit(struct series *series);

/* Before the usage changes: it has stood as it is until @time_ns. */
void series_advance(struct series *series, uint64_t time_ns);
/* After the usage has changed, by the last of @events events. */
void series_observe_map(struct series *series, uint64_t events);
void series_observe_pages(struct series *series, uint64_t events);

/* The peaks of resident memory were overstated by @bytes. */
void series_lower_peak(struct series *series, uint64_t bytes);

/* The best figures for those peaks, which may be above any moment's. */
static inline uint64_t series_peak_rss(const struct series *series)
{
	return MAX(series->peaks[PEAK_RSS].value, series->least_peak_bytes);
}

static inline uint64_t series_peak_real(const struct series *series)
{
	uint64_t repeated =
		saturating_subtract(series->peaks[PEAK_RSS].value, series->real_peak.value);

	return MAX(series->real_peak.value,
		   saturating_subtract(series->least_peak_bytes, repeated));
}

typedef ARRAY(struct series_point) series_points;

/* The points up to now. The caller frees the array. */
series_points series_list(const struct series *series);
/* The resident ratio that was not exceeded for @percent of the time until @time_ns. */
double series_ratio_percentile(const struct series *series, double percent, uint64_t time_ns);
/* At most 1, and 0 without virtual memory. */
double resident_ratio(const struct sizes *sizes);
void sizes_keep_maxima(struct sizes *max, const struct sizes *sizes);
