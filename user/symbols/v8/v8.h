/* Node.js: interpreted, baseline and optimised JavaScript frames, with the inlined ones. */
#pragma once

#include "symbols/frames/runtime.h"

extern const struct runtime v8_runtime;
