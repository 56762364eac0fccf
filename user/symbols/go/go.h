/* Go: follows a stack from the thread's system stack to its goroutine, and through cgo's callbacks.
 */
#pragma once

#include "symbols/frames/runtime.h"

extern const struct runtime go_runtime;
