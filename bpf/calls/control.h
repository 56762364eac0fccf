/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What user/capture/calls/ and the probes on functions share: records, cookies and switches. */
#pragma once

#include "bpf/core/records.h"

/* What a probed instruction means. It can be several of these. */
enum site_role {
	SITE_ENTRY = 1 << 0,
	SITE_EXIT = 1 << 1,
	SITE_AGAIN = 1 << 2, /* a jump to an entry, which goes on with the call that is open */
	SITE_LOOP = 1 << 3,  /* an entry that is also the head of a loop */
	SITE_GO = 1 << 4,
};

#define SITE_FUNCTION_BITS 16
#define SITE_IMPORT_BITS 12
#define MAX_IMPORTS (1 << SITE_IMPORT_BITS)

union site_cookie {
	struct {
		__u64 roles : 8;
		/* 0 in code that is probed only because a function jumps to it. */
		__u64 function : SITE_FUNCTION_BITS;
		/* For a jump into another file. It is no exit once that import is followed. */
		__u64 import : SITE_IMPORT_BITS;
		__u64 pid : 28;
	};
	__u64 value;
};

/* Who is stopped, on getting new code, until the reader has placed its probes. */
enum hold_policy {
	HOLD_NOBODY,
	HOLD_LAUNCHED, /* while it has one thread; its parent is the reader, so nobody notices */
	HOLD_EVERYBODY,
};

struct call_switches {
	__u32 hold; /* enum hold_policy */
	__u32 launched_pid;
	__u32 notices_under_way;
	__u32 lost_notices;
	bool any_call_lost;
	bool followed_imports[MAX_IMPORTS];
};

#define PROBED_RANGES 8

/* Where a process has breakpoints. The last range takes in any more. */
struct probed_ranges {
	struct {
		__u64 start, end;
	} ranges[PROBED_RANGES];
};

struct function_record {
	struct record header;
	__u64 context, stack_pointer, return_address; /* as in the events */
	__u64 duration_ns;                            /* in an exit, since its own entry; or 0 */
	__u32 function;
	bool is_exit, after_loss;
};

enum code_change {
	CODE_MAPPED,
	CODE_REPLACED, /* something else is where probed code was, and may be a copy of it */
	CODE_FORKED,
	CODE_EXECUTED,
	CODE_EXECUTED_BY_THREAD, /* the old main thread is gone, and its probes with it */
};

struct code_record {
	struct record header;
	__u32 change; /* enum code_change */
	bool held;
};
