/*
 * Turns a thread's registers and a copy of its stack into a numbered list of frame names. It works
 * from files and the caller's mirror of the address space, so the process may be gone by then.
 * Not thread-safe. docs/guides/stacks.md describes the method and its limits.
 */
#pragma once

#include "event/trace.h"
#include "symbols/unwind/image.h"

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

/* With none left, new stacks all become one that says so. */
uint32_t stacks_ids_left(const struct stacks *stacks);
/* Frees the ids that are not @needed, and adds them to @dropped. */
void stacks_keep_only(struct stacks *stacks, const struct stack_set *needed,
		      struct stack_set *dropped);
