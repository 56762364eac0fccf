/*
 * Finds which anonymous pages the targets have in common by forks that the trace did not see, or
 * has lost track of, from their frame numbers in /proc/PID/pagemap.
 */
#pragma once

#include "capture/capture.h"
#include "model/model.h"

/* Zeroed, it has made no survey. */
struct kinship {
	uint64_t versions_used;
	uint64_t next_survey_ns;
};

void kinship_survey(struct kinship *kinship, struct capture *capture, const struct model *mirror);
/* The same, unless that would take more than a small share of the time; then it returns false. */
bool kinship_keep_up(struct kinship *kinship, struct capture *capture, const struct model *mirror);
