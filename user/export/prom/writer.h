/* The lines of Prometheus's text format, and the bound on the values that a label may take. */
#pragma once

#include <stdio.h>

#include "export/common/numbering.h"

#define PROM_OTHERS "(others)"

struct prom_family {
	const char *name; /* without "vmbpf_"; a counter's ends in "_total" */
	const char *help;
	bool in_seconds; /* its values are given in nanoseconds */
};

struct prom_label {
	const char *name, *value;
};

struct prom_writer {
	FILE *out;
	const char *trace;                /* a label for every sample, or NULL */
	const struct prom_family *family; /* of the latest sample */
};

#define PROM_LABELS(...) ((const struct prom_label[]){ __VA_ARGS__, { 0 } })

/*
 * Introduces the family before its first sample; the rest must follow together. @labels may be
 * NULL. Those without a name end the list.
 */
void prom_write(struct prom_writer *writer, const struct prom_family *family,
		const struct prom_label *labels, uint64_t value);

#define PROM_BUCKETS 12

struct prom_histogram {
	uint64_t buckets[PROM_BUCKETS]; /* each with only its own; the last is unbounded */
	uint64_t sum_ns;
};

/*
 * Counts values that lie below @below_ns, a power of two or 0 for no bound, and above half of it.
 */
void prom_histogram_add(struct prom_histogram *histogram, uint64_t below_ns, uint64_t count);
void prom_write_histogram(struct prom_writer *writer, const struct prom_family *family,
			  const struct prom_label *labels, const struct prom_histogram *histogram);

/*
 * The number of @value in @values. The first @limit values keep theirs for good, so that no series
 * comes or goes; all later ones share that of PROM_OTHERS.
 */
size_t prom_admit(struct numbering *values, const char *value, size_t limit);
