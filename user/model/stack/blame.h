/* Which frame of a stack is the user's own code, and what stood between that and the kernel. */
#pragma once

#include "event/trace.h"

enum frame_role {
	ROLE_PLUMBING,    /* the C library, an allocator or a language's support code */
	ROLE_INTERPRETER, /* the machine code of one, or of a virtual machine */
	ROLE_LIBRARY,     /* a standard or installed package, or native code under a script */
	ROLE_OWN,
};

/* Who decides when a heap grows. */
enum heap_manager {
	MANAGER_NONE, /* the code mapped the memory itself */
	MANAGER_GLIBC,
	MANAGER_OTHER_MALLOC,
	MANAGER_PYTHON,
	MANAGER_GO,
	MANAGER_JVM,
	MANAGER_V8,
};

struct blame {
	uint8_t frame; /* the innermost with the best role */
	uint8_t role;
	uint8_t manager;
	bool is_scripted; /* it has frames of Python, Java or JavaScript */
};

/* @places may be NULL. */
struct blame blame_stack(const char *const *frames, const struct frame_place *places,
			 uint32_t depth);
enum frame_role blame_role(const char *frame, const struct frame_place *place, bool is_scripted);
