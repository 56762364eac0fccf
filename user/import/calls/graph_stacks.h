/*
 * Whose stack a line of function_graph text belongs to: its task's where a column or a banner names
 * the task, and otherwise its CPU's.
 */
#pragma once

#include "base/array.h"
#include "import/calls/graph_line.h"

#define GRAPH_COMM_MAX 31

struct open_call {
	uint32_t indent;
	const struct sent_function *function;
};

struct graph_stack {
	uint64_t context;
	uint32_t pid; /* 0 if it is unknown, or an idle task's */
	bool has_task;
	char comm[GRAPH_COMM_MAX + 1];
	bool renamed; /* since its name was last announced */
	/* Where it last ran, and how many losses that CPU had by then. */
	const struct graph_cpu *cpu;
	uint64_t losses;
	ARRAY(struct open_call) open;
};

struct graph_cpu {
	struct graph_stack *running; /* NULL until it is known or needed */
	uint64_t losses;
	bool interrupted; /* its next call is an interrupt's */
};

/* Zeroed, it knows none. */
struct graph_stacks {
	struct id_map cpus, by_task;
	ARRAY(void *) all;
};

void graph_stacks_deinit(struct graph_stacks *stacks);

struct graph_cpu *graph_stacks_cpu(struct graph_stacks *stacks, uint32_t cpu);
struct graph_stack *graph_stacks_find(struct graph_stacks *stacks, struct graph_cpu *cpu,
				      const struct graph_line *line);

/* A banner ahead tells which task has its CPU from the start, if it is that CPU's first. */
void graph_stacks_foresee(struct graph_stacks *stacks, uint32_t cpu,
			  const struct graph_line *banner);
void graph_stacks_switch(struct graph_stacks *stacks, uint32_t cpu,
			 const struct graph_line *banner);
