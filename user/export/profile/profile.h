/* The stacks of the final tables, each once and with all of its weights. */
#pragma once

#include "export/profile/weights.h"
#include "format/format.h"

#define PROFILE_MAX_WEIGHTS 16
/* Each node of a tree repeats its path, so a deep one would otherwise cost its size squared. */
#define PROFILE_MAX_FRAMES 256

struct sample {
	const char **frames; /* innermost first; there is at least one */
	uint32_t depth;
	const char *const *files, *const *lines; /* of the first frames, as in a table */
	uint32_t placed;                         /* how many have them */
	uint64_t values[PROFILE_MAX_WEIGHTS];    /* in the order of weights[] */
};

struct profile {
	ARRAY(struct sample) samples; /* in the order of their frames, from the outermost */
	uint32_t known;               /* bit n is set if the report has weights[n] */
	size_t chosen;                /* by --weight, or else the first that is not all zero */
	ARRAY(char *) labels;         /* the frames that no table spells out */
};

/*
 * The profile points into @report, and needs profile_clear() even after an error. Rows past --top
 * become one sample, so that totals stay whole. Only @by_line are stacks told apart by their lines.
 */
int profile_gather(struct profile *profile, const struct report *report,
		   const struct print_options *options, bool by_line, struct error *error);
void profile_clear(struct profile *profile);

static inline bool profile_knows(const struct profile *profile, size_t weight)
{
	return profile->known >> weight & 1;
}
