/*
 * Maglev, V8's middle compiler, records no positions. But at each call it records the interpreter's
 * frames that would take over there, and those have bytecode offsets.
 */
#pragma once

#include "symbols/v8/compiled.h"

/* The frames at the call that holds @address. False if it is no such code, or no call. */
bool v8_add_maglev(const struct v8_heap *heap, struct v8_scripts *scripts,
		   const struct v8_code *code, uint64_t address,
		   struct code_description *description);
