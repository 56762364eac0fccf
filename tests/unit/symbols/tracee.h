/* Takes stack samples of a child with ptrace, as the BPF programs would. */
#pragma once

#include <sys/types.h>

#include "base/array.h"
#include "symbols/fixture.h"
#include "symbols/stacks.h"

#define TRACEE_STACK_BYTES (32 * KIB)

struct tracee {
	pid_t pid, stopped_thread;
	ARRAY(struct vma_info) vmas;
	struct stack_image sample;
	uint8_t stack[TRACEE_STACK_BYTES];
	struct stacks *stacks;
	ARRAY(char *) texts; /* by stack id, from 1 */
};

struct tracee *tracee_create(void);
void tracee_destroy(struct tracee *tracee);

/*
 * Runs a program, by path or fixture name, until it raises SIGTRAP or SIGSEGV, and samples it. Any
 * earlier program is ended and forgotten, but the stacks are kept. @scene and @number may be NULL.
 */
void tracee_run(struct tracee *tracee, const char *program, const char *scene, const char *number);
/* The same, but it stops at the program's first instruction. */
void tracee_start(struct tracee *tracee, const char *program, const char *scene,
		  const char *number);
/* Runs one instruction and samples again. False if that raised SIGTRAP. */
bool tracee_step(struct tracee *tracee);
void tracee_note_mappings(struct tracee *tracee);
void tracee_kill(struct tracee *tracee);

/* The sample's frames joined by ";", then ";..." if it is truncated; "" for no stack. */
const char *tracee_stack(struct tracee *tracee);

/* @pattern is as for a shell. */
void assert_matches(const char *text, const char *pattern);
