/* CPython: puts the frames that bpf/stack/python.bpf.c has copied among the native ones. */
#pragma once

#include "symbols/frames/runtime.h"

extern const struct runtime python_runtime;
