#include "model/timeline/series.h"

#define FIRST_BUCKET_NS NS_PER_MS

static void open_point(struct series *series)
{
	series->open.time_ns = series->now_ns;
	series->open.max = series->usage->all;
	series->open.max_real_bytes = commons_real_bytes(series->commons);
	series->open.max_counted_vmas = series->usage->counted_vmas;
	series->open.max_counted_vm_bytes = series->usage->counted_vm_bytes;
}

void series_restart(struct series *series, const struct books *books)
{
	const struct usage *usage = &books->processes.commons.usage;
	uint64_t time_ns = books->trace.now_ns;
	uint64_t events = books->events;

	series_deinit(series);
	memset(series, 0, sizeof(*series));
	series->commons = &books->processes.commons;
	series->usage = usage;
	series->real_peak =
		(struct peak_record){ commons_real_bytes(series->commons), time_ns, events };
	series->operations = books->activity.all_operations;
	series->start_ns = series->now_ns = time_ns;
	series->bucket_ns = FIRST_BUCKET_NS;
	series->bucket_end_ns = time_ns + FIRST_BUCKET_NS;
	series->peaks[PEAK_VM] = (struct peak_record){ usage->counted_vm_bytes, time_ns, events };
	series->peaks[PEAK_VMAS] = (struct peak_record){ usage->counted_vmas, time_ns, events };
	series->peaks[PEAK_RSS] = (struct peak_record){ usage->all.rss_bytes, time_ns, events };
	series->most = usage->all;
	series->repeated_at_peak = usage->all.rss_bytes - series->real_peak.value;
	open_point(series);
}

void series_deinit(struct series *series)
{
	ARRAY_FREE(&series->closed);
}

void sizes_keep_maxima(struct sizes *max, const struct sizes *sizes)
{
	max->vmas = MAX(max->vmas, sizes->vmas);
	max->vm_bytes = MAX(max->vm_bytes, sizes->vm_bytes);
	max->rss_bytes = MAX(max->rss_bytes, sizes->rss_bytes);
}

static void keep_maxima(struct series_point *point, const struct series_point *earlier)
{
	sizes_keep_maxima(&point->max, &earlier->max);
	point->max_real_bytes = MAX(point->max_real_bytes, earlier->max_real_bytes);
	point->max_counted_vmas = MAX(point->max_counted_vmas, earlier->max_counted_vmas);
	point->max_counted_vm_bytes =
		MAX(point->max_counted_vm_bytes, earlier->max_counted_vm_bytes);
}

/* Leaves one point for each bucket of @bucket_ns, and returns how many that is. */
static size_t merge_points(struct series_point *points, size_t count, uint64_t start_ns,
			   uint64_t bucket_ns)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (kept && (points[kept - 1].time_ns - start_ns) / bucket_ns ==
				    (points[i].time_ns - start_ns) / bucket_ns)
			keep_maxima(&points[i], &points[--kept]);
		points[kept++] = points[i];
	}
	return kept;
}

static struct series_point point_now(const struct series *series)
{
	struct series_point point = series->open;

	point.usage = *series->usage;
	memcpy(point.operations, series->operations, sizeof(point.operations));
	return point;
}

static void close_point(struct series *series)
{
	ARRAY_PUSH(&series->closed, point_now(series));
	while (series->closed.count >= SERIES_MAX_POINTS) {
		series->bucket_ns *= 2;
		series->closed.count = merge_points(series->closed.items, series->closed.count,
						    series->start_ns, series->bucket_ns);
	}
}

double resident_ratio(const struct sizes *sizes)
{
	if (!sizes->vm_bytes)
		return 0;
	return sizes->rss_bytes < sizes->vm_bytes
		       ? (double)sizes->rss_bytes / (double)sizes->vm_bytes
		       : 1;
}

static unsigned ratio_step(const struct series *series)
{
	/* NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround() is a call */
	return (unsigned)(resident_ratio(&series->usage->all) * RATIO_STEPS + 0.5);
}

void series_advance(struct series *series, uint64_t time_ns)
{
	if (time_ns <= series->now_ns)
		return;
	series->time_at_ratio_ns[ratio_step(series)] += time_ns - series->now_ns;
	series->now_ns = time_ns;
	if (time_ns >= series->bucket_end_ns) {
		close_point(series);
		series->bucket_end_ns = time_ns - (time_ns - series->start_ns) % series->bucket_ns +
					series->bucket_ns;
		open_point(series);
	}
	series->open.time_ns = time_ns;
}

static void observe_peak(struct series *series, enum peak peak, uint64_t value, uint64_t events)
{
	if (value > series->peaks[peak].value)
		series->peaks[peak] = (struct peak_record){ value, series->now_ns, events };
}

void series_observe_map(struct series *series, uint64_t events)
{
	const struct usage *usage = series->usage;

	keep_maxima(&series->open,
		    &(struct series_point){ .max = usage->all,
					    .max_counted_vmas = usage->counted_vmas,
					    .max_counted_vm_bytes = usage->counted_vm_bytes });
	observe_peak(series, PEAK_VM, usage->counted_vm_bytes, events);
	observe_peak(series, PEAK_VMAS, usage->counted_vmas, events);
	sizes_keep_maxima(&series->most, &usage->all);
}

void series_observe_pages(struct series *series, uint64_t events)
{
	uint64_t resident = series->usage->all.rss_bytes;
	uint64_t real = commons_real_bytes(series->commons);

	series->open.max.rss_bytes = MAX(series->open.max.rss_bytes, resident);
	series->open.max_real_bytes = MAX(series->open.max_real_bytes, real);
	if (resident > series->peaks[PEAK_RSS].value)
		series->repeated_at_peak = resident - real;
	observe_peak(series, PEAK_RSS, resident, events);
	if (real > series->real_peak.value)
		series->real_peak = (struct peak_record){ real, series->now_ns, events };
}

void series_lower_peak(struct series *series, uint64_t bytes)
{
	uint64_t *peak = &series->peaks[PEAK_RSS].value;

	*peak = saturating_subtract(*peak, bytes);
	series->real_peak.value = MIN(series->real_peak.value, *peak);
	series->open.max.rss_bytes = MIN(series->open.max.rss_bytes, *peak);
	ARRAY_FOR_EACH(point, &series->closed)
		point->max.rss_bytes = MIN(point->max.rss_bytes, *peak);
}

series_points series_list(const struct series *series)
{
	series_points points = { 0 };

	ARRAY_FOR_EACH(point, &series->closed)
		ARRAY_PUSH(&points, *point);
	ARRAY_PUSH(&points, point_now(series));
	points.count =
		merge_points(points.items, points.count, series->start_ns, series->bucket_ns);
	return points;
}

double series_ratio_percentile(const struct series *series, double percent, uint64_t time_ns)
{
	uint64_t pending_ns = saturating_subtract(time_ns, series->now_ns);
	double wanted_ns = percent / 100 * (double)(series->now_ns + pending_ns - series->start_ns);
	unsigned current = ratio_step(series);
	uint64_t passed_ns = 0;

	for (unsigned step = 0; step <= RATIO_STEPS; step++) {
		passed_ns += series->time_at_ratio_ns[step] + (step == current ? pending_ns : 0);
		if (passed_ns && (double)passed_ns >= wanted_ns)
			return (double)step / RATIO_STEPS;
	}
	return (double)current / RATIO_STEPS;
}
