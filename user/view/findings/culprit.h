/* Finds the code behind a figure, and names it. */
#pragma once

#include "view/findings/rule.h"

struct culprit {
	uint32_t stack; /* the largest of its stacks; 0 for none */
	uint64_t amount;
	const struct peak_holder *holder; /* that of the stack, if it was found among them */
};

#define ANY_GROUP UINT32_MAX

/* The blamed function may be a helper that serves many. Returns 0 if its caller says no more. */
uint32_t culprit_caller(const struct known_stack *stack);
/* The same for all stacks that are blamed on one function and one caller of it. */
uint64_t culprit_key(const struct scene *scene, uint32_t stack);

/* By @value of the rows in the @groups, a bit for each. */
struct culprit culprit_in_tally(const struct scene *scene, const struct tally *tally,
				uint32_t groups, unsigned value);
/* By the figure at @offset in struct peak_holder. */
struct culprit culprit_among_holders(const struct inquiry *inquiry, size_t offset);

/* "grow (cache.c:12) ← insert (cache.c:40)", or words to say that it is unknown. */
struct frame_label culprit_name(const struct scene *scene, uint32_t stack);
/* "redis (1234)". */
struct frame_label culprit_process(const struct scene *scene, uint32_t pid);
/* The latest with that pid, or NULL. */
const struct process *culprit_find_process(const struct scene *scene, uint32_t pid);
