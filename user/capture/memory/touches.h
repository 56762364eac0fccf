/*
 * --working-set: which pages are touched. clear_refs takes the Accessed bits off the entries, the
 * processor sets them again, and a walk of the page tables reads them. Soft-dirty bits stay as they
 * are.
 */
#pragma once

#include "capture/ring/state.h"

/* For a record with CAUSE_TOUCHED. */
void touches_decode(struct capture *capture, const struct pages_record *record);
/* Ends the period of a process, if one has begun, and begins the next. */
void touches_measure(struct capture *capture, uint32_t pid);
