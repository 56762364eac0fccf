/* HotSpot: interpreted, compiled and inlined Java frames, and what the JVM's own regions are for.
 */
#pragma once

#include "symbols/frames/runtime.h"

extern const struct runtime jvm_runtime;
