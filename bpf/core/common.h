/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What every probe file includes: the settings, the shared state, and loops and bounds. */
#pragma once

#include "vmlinux/vmlinux.h"

#include <linux/bpf.h>
#include <linux/errno.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/core/control.h"

extern const volatile struct settings settings;
extern struct shared_state shared;

/*
 * The verifier checks a global function once, whoever calls it, which is what keeps nested loops
 * within its limits. In return it must test pointer arguments for NULL, and they can point only to
 * our own memory: the kernel's objects travel as plain numbers.
 *
 * The verifier knows nothing of what such a function returns. Being weak keeps the compiler just as
 * ignorant, so that it drops no test that the verifier needs.
 */
#define GLOBAL __noinline __weak

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SECTOR_SHIFT 9
#define PAGE_BYTES (1ULL << settings.page_shift)

/* What a step of a loop returns. */
enum {
	CONTINUE,
	STOP,
};

/* The verifier must see that a callback returns 0 or 1, however the compiler arrives there. */
static __always_inline long loop_verdict(long result)
{
	barrier_var(result);
	return result & STOP;
}

/* Defines the callback that lets REPEAT() run a global function. */
#define DEFINE_REPEATABLE(step)                                                                    \
	static inline long step##_callback(__u32 index __attribute__((unused)), void **state)      \
	{                                                                                          \
		return loop_verdict(step(*state));                                                 \
	}
/*
 * Until it returns STOP. The indirection is because bpf_loop() takes only a pointer to the stack.
 */
#define REPEAT(step, state, limit) bpf_loop(limit, step##_callback, &(void *){ state }, 0)

/* @value, which the verifier can see to be at most @limit even if the compiler knew that already.
 */
static __always_inline __u64 at_most(__u64 value, const __u64 limit)
{
	asm volatile("if %0 <= %1 goto +1\n%0 = %1" : "+r"(value) : "i"(limit));
	return value;
}

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static __always_inline __u64 page_down(__u64 address)
{
	return address & ~(PAGE_BYTES - 1);
}

static __always_inline __u64 page_up(__u64 address)
{
	return page_down(address + PAGE_BYTES - 1);
}

static __always_inline struct space_state *space_of(__u64 mm)
{
	return &shared.spaces[mix(0, mm) % SPACE_SLOTS];
}

static __always_inline bool captures(enum source source)
{
	return settings.sources & source;
}

/* The errno in a system call's result, or 0. The kernel's own restart codes become EINTR. */
static __always_inline __u32 error_in(long result)
{
	if (result >= 0 || result < -4095)
		return 0;
	return -result >= 512 && -result <= 516 ? EINTR : -result;
}
