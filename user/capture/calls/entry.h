/* Chooses the instruction that takes the probe on a function's entry. */
#pragma once

#include "capture/calls/piece.h"

/*
 * The first that the kernel can carry out without a single step, if each call passes it just as it
 * passes piece_entry(), with nothing to see in between. Otherwise piece_entry(), which must exist.
 */
const struct instruction *entry_choose(const struct code_file *file, const struct piece *piece);
