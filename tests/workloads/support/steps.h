/*
 * Lets a test drive a workload one step at a time. The other end is tests/live/harness/workload.py.
 *
 * A channel is two named pipes, CHANNEL.in and CHANNEL.out. The workload first writes its pid and
 * thread id, then answers each line "STEP ARGUMENT..." with a number. Serving allocates nothing,
 * so the only changes to the address space are those that the steps make.
 */
#pragma once

#define STEP_MAX_ARGUMENTS 8

/* The test passes an int or a string, and the step knows which. Missing arguments are 0. */
union argument {
	long number;
	void *address;
	const char *text;
};

/* A table of these ends with one that has no name. */
struct step {
	const char *name;
	/* Returns the answer, or -1 with errno set, which the test gets as an OSError. */
	long (*run)(const union argument *arguments);
	long system_call; /* made with the arguments as they are, if there is no function to run */
};

/* A table entry for the system call of that name. */
#define SYSTEM_CALL_STEP(call) { .name = #call, .system_call = SYS_##call }

/* Serves steps, among them "exit STATUS", and ends the process when the test hangs up. */
__attribute__((noreturn)) void serve_steps(const char *channel, const struct step *steps);

/* For a function that must be a frame of its own, under its own name. */
#define SEPARATE __attribute__((noipa)) /* NOLINT(clang-diagnostic-unknown-attributes) */

/* Ends the process with a message unless @condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : require_failed(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void require_failed(const char *file, int line, const char *condition);
