/*
 * Turns a thread's registers and a copy of its stack into a numbered list of frame names. It works
 * from files and the caller's mirror of the address space, so the process may be gone by then.
 * Not thread-safe. docs/guides/stacks.md describes the method and its limits.
 */
#pragma once

#include "base/error.h"
#include "event/trace.h"
#include "symbols/unwind/image.h"

struct stacks;

struct stacks *stacks_create(struct vma_finder finder);
void stacks_destroy(struct stacks *stacks);

/* It hears from within the other calls. */
void stacks_set_listener(struct stacks *stacks, struct symbols_listener listener);
/* Has debug files fetched from the servers in DEBUGINFOD_URLS. */
int stacks_use_servers(struct stacks *stacks, struct error *error);

/*
 * Call for each executable file VMA as it is read back; repeats are cheap. It opens the file,
 * without parsing it, while that is still possible.
 */
void stacks_note_mapping(struct stacks *stacks, uint32_t pid, const struct vma_info *vma);
/* The same for one that a fork has copied. */
void stacks_note_inherited_mapping(struct stacks *stacks, uint32_t pid, uint32_t parent_pid,
				   const struct vma_info *vma);

/* What the probes have sent for a runtime; see bpf/core/extras.h. */
void stacks_note_extra(struct stacks *stacks, uint32_t pid, uint32_t tid, const void *bytes,
		       size_t size);

/* Whether some frames are named from a process's memory, which changes while a sample waits. */
bool stacks_are_urgent(const struct stacks *stacks);
/* Call now and then, for labels and fetched files. The @last call waits for those that are due. */
void stacks_catch_up(struct stacks *stacks, bool last);

/* Has each interpreter that it knows say what fills its heap. */
void stacks_take_census(struct stacks *stacks);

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
