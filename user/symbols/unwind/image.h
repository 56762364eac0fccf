/* What unwinding starts from: a copy of a thread's state, and a way to look into its map. */
#pragma once

#include <stddef.h>

#include "bpf/core/extras.h"
#include "event/event.h"
#include "event/memory.h"
#include "event/trace.h"

#define STACK_REGISTERS 32

struct stack_image {
	uint32_t pid, tid;
	uint64_t ip, sp;
	bool ip_is_exact; /* a fault, as opposed to just after a system call instruction */
	bool is_narrow;   /* the thread runs 32-bit code */
	uint64_t time_ns;
	const uint8_t *bytes; /* from sp upward */
	size_t size;
	const void *extra; /* what the probes took for a runtime, or NULL; see bpf/core/extras.h */
	size_t extra_size;
	/*
	 * By DWARF number; the stack pointer's is ignored.
	 * x86-64: rax rdx rcx rbx rsi rdi rbp rsp r8 ... r15. arm64: x0 ... x30 sp.
	 */
	uint64_t registers[STACK_REGISTERS];
};

struct vma_finder {
	/*
	 * The VMA that holds the address at the time of the sample. Its name must stay valid until
	 * stacks_identify returns.
	 */
	bool (*find)(void *context, uint32_t pid, uint64_t address, struct vma_info *vma);
	void *context;
};

/* May be zeroed. */
struct symbols_listener {
	/* Gets modules, notices, labels, and stacks whose names have become better. */
	void (*hear)(void *context, struct event *event);
	/* Has the probes capture more with each stack of the process. */
	void (*capture)(void *context, uint32_t pid, const struct capture_recipe *recipe);
	void *context;
};

static inline void listener_send(const struct symbols_listener *listener, struct event *event)
{
	if (listener->hear)
		listener->hear(listener->context, event);
}

/* The sample's extra if it is of that kind and at least that large, or else NULL. */
static inline const void *image_extra(const struct stack_image *sample, enum extra_kind kind,
				      size_t size)
{
	return sample->extra_size >= size && *(const uint32_t *)sample->extra == kind
		       ? sample->extra
		       : NULL;
}
