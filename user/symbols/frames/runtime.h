/*
 * A language runtime whose frames ELF files do not describe. It is recognised by a file that a
 * process maps, may have the probes capture more with each stack, and names frames as the stack is
 * unwound. It trusts nothing that it reads from the process, and never writes to it or stops it.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/frames/trail.h"
#include "symbols/unwind/unwind.h"

/* An executable file that a process has just mapped. */
struct candidate {
	uint32_t pid;
	const char *name;
	const struct elf_file *elf;
	uint64_t load_bias; /* added to the file's addresses */
	const struct symbols_listener *listener;
};

/* One frame of a native stack. A runtime may change what is shown for it, and how it is left. */
struct step {
	struct trail *trail;
	struct sites *sites;
	struct unwinder *unwinder;
	const struct vma_info *vma;    /* that holds its code */
	bool is_generated;             /* no file describes that */
	const struct site *shown;      /* NULL for nothing */
	const struct frame_rule *rule; /* NULL to follow the frame pointer */
	bool has_moved; /* the runtime has put the unwinder at the next frame itself */
};

/* All but recognise and release may be NULL. */
struct runtime {
	/* Returns its state for the process, or NULL if the file is not this runtime's. */
	void *(*recognise)(const struct candidate *candidate);
	void (*release)(void *state);
	/* Takes what the probes have sent apart from any stack. */
	void (*hear)(void *state, const void *extra, size_t size);
	/* These three are for each stack: first, for each native frame, and after the last. */
	void (*begin)(void *state, const struct stack_image *sample);
	void (*name)(void *state, struct step *step);
	bool (*finish)(void *state, struct step *step); /* false if frames are missing */
	/* Tells the listener what the process's regions are for. */
	void (*label)(void *state, const struct vma_finder *finder);
	/* Tells the listener what fills its own heap. */
	void (*count_objects)(void *state);
	bool reads_late; /* it reads the process after the event, so the sooner the better */
};

/* Fills in @code from the process's memory. False if that cannot be read, or makes no sense. */
typedef bool code_reader(void *context, struct code_description *code);

/*
 * The site under @key, which is read again now and then, as a runtime reuses its memory. NULL if
 * it cannot be had. If the process is gone, the last reading stands.
 */
const struct site *step_site(struct step *step, uint64_t key, code_reader *read, void *context);

void candidate_capture(const struct candidate *candidate, struct capture_recipe recipe);
/* Says why a runtime's frames will have no names. Returns NULL. */
void *candidate_refuse(const struct candidate *candidate, const char *format, ...)
	PRINTF_LIKE(2, 3);
/* False, with a notice, on a processor whose frames the @runtime is not known for. */
bool candidate_is_supported(const struct candidate *candidate, const char *runtime);
