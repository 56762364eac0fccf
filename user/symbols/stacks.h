/*
 * Turns a thread's registers and a copy of its stack into a numbered list of frame names. It works
 * from files and the caller's mirror of the address space, so the process may be gone by then.
 * Not thread-safe. docs/guides/stacks.md describes the method and its limits.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "event/memory.h"
#include "event/trace.h"

#define STACK_REGISTERS 32

struct stack_image {
	uint32_t pid;
	uint64_t ip, sp;
	bool ip_is_exact;     /* a fault, as opposed to just after a system call instruction */
	const uint8_t *bytes; /* from sp upward */
	size_t size;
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

struct module_listener {
	void (*hear)(void *context, const struct module_event *module);
	void *context;
};

struct stacks;

struct stacks *stacks_create(struct vma_finder finder);
void stacks_destroy(struct stacks *stacks);

/* From within stacks_identify, @listener will hear of each file that is first passed through. */
void stacks_announce_modules(struct stacks *stacks, struct module_listener listener);

/*
 * Call for each executable file VMA as it is read back; repeats are cheap. It opens the file,
 * without parsing it, while that is still possible.
 */
void stacks_note_mapping(struct stacks *stacks, uint32_t pid, const struct vma_info *vma);

/* Call at exec and exit. */
void stacks_forget_process(struct stacks *stacks, uint32_t pid);

/*
 * Unwinds and names. Returns the stack's id, or 0 for none. When the id is new, it fills
 * @definition, which is valid until the next call. @is_new is always set.
 */
uint32_t stacks_identify(struct stacks *stacks, const struct stack_image *sample,
			 struct stack_event *definition, bool *is_new);
