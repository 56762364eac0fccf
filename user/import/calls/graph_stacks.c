#include "import/calls/graph_stacks.h"

void graph_stacks_deinit(struct graph_stacks *stacks)
{
	ARRAY_FOR_EACH(item, &stacks->all) {
		struct graph_stack *stack = *item;

		ARRAY_FREE(&stack->open);
		free(stack);
	}
	ARRAY_FREE(&stacks->all);
	id_map_clear(&stacks->by_task, NULL);
	id_map_clear(&stacks->cpus, free);
}

struct graph_cpu *graph_stacks_cpu(struct graph_stacks *stacks, uint32_t cpu)
{
	struct graph_cpu *state = id_map_get(&stacks->cpus, cpu);

	if (!state) {
		state = NEW(struct graph_cpu);
		id_map_put(&stacks->cpus, cpu, state);
	}
	return state;
}

static struct graph_stack *create_stack(struct graph_stacks *stacks)
{
	struct graph_stack *stack = NEW(struct graph_stack);

	ARRAY_PUSH(&stacks->all, stack);
	stack->context = stacks->all.count;
	return stack;
}

static void name_stack(struct graph_stack *stack, struct span comm)
{
	comm.length = MIN(comm.length, GRAPH_COMM_MAX);
	if (span_is(comm, stack->comm))
		return;
	*(char *)mempcpy(stack->comm, comm.at, comm.length) = '\0';
	stack->renamed = true;
}

/* A task that is new takes over @nameless, if there is one. Each CPU has its own idle task. */
static struct graph_stack *stack_of_task(struct graph_stacks *stacks, uint32_t cpu,
					 const struct graph_task *task,
					 struct graph_stack *nameless)
{
	uint64_t key = task->pid ? task->pid : ((uint64_t)cpu + 1) << 32;
	struct graph_stack *stack = id_map_get(&stacks->by_task, key);

	if (!stack) {
		stack = nameless ? nameless : create_stack(stacks);
		stack->pid = task->pid;
		stack->has_task = true;
		id_map_put(&stacks->by_task, key, stack);
	}
	name_stack(stack, task->comm);
	return stack;
}

struct graph_stack *graph_stacks_find(struct graph_stacks *stacks, struct graph_cpu *cpu,
				      const struct graph_line *line)
{
	if (line->task.known)
		cpu->running = stack_of_task(stacks, line->cpu, &line->task, NULL);
	else if (!cpu->running)
		cpu->running = create_stack(stacks);
	return cpu->running;
}

void graph_stacks_foresee(struct graph_stacks *stacks, uint32_t cpu,
			  const struct graph_line *banner)
{
	struct graph_cpu *state = graph_stacks_cpu(stacks, cpu);

	if (!state->running)
		state->running = stack_of_task(stacks, banner->cpu, &banner->task, NULL);
}

void graph_stacks_switch(struct graph_stacks *stacks, uint32_t cpu, const struct graph_line *banner)
{
	struct graph_cpu *state = graph_stacks_cpu(stacks, cpu);

	if (state->running && !state->running->has_task)
		stack_of_task(stacks, banner->cpu, &banner->task, state->running);
	state->running = stack_of_task(stacks, banner->cpu, &banner->next_task, NULL);
}
