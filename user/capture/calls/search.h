/* Finds the wished functions among a file's symbols. */
#pragma once

#include "capture/calls/plan.h"
#include "capture/calls/wishes.h"

/*
 * Gives @planner those that can be probed, and tells the wishes. Returns how many there are, or -1,
 * having added none, if more than @room match.
 */
int search_file(struct planner *planner, struct wishes *wishes, const char *path, size_t room);
