#include "view/findings/explanation.h"

#define TOUCHING_KINDS (1U << FAULT_KIND_FIRST_TOUCH | 1U << FAULT_KIND_HUGE)
#define FILE_KINDS (1U << FAULT_KIND_FILE_CACHED | 1U << FAULT_KIND_FILE_READ)

/* glibc gives a large block a mapping of its own, whose stack is then that of the block. */
static bool names_keeper(const struct known_stack *stack, uint32_t agent)
{
	return stack->blame.manager == MANAGER_NONE ||
	       (stack->blame.manager == MANAGER_GLIBC &&
		(agent == MAP_CALL_MMAP || agent == MAP_CALL_MREMAP));
}

bool is_in_mapped_blocks(const struct scene *scene, struct culprit culprit)
{
	const struct known_stack *creator = stack_find(scene, culprit.stack);

	return creator && creator->blame.manager == MANAGER_GLIBC &&
	       names_keeper(creator, culprit.holder->agent);
}

static void add_caveat(struct finding *finding, const struct known_stack *stack)
{
	finding_append(finding,
		       " That is who needed the next page of a heap, not who keeps the memory; %s.",
		       heap_next_step(stack->blame.manager));
}

/* One function both maps and touches, itself or through helpers. */
static bool is_same_code(const struct known_stack *creator, const struct known_stack *toucher)
{
	const char *caller = creator->frames[culprit_caller(creator) ?: creator->blame.frame];
	const char *touching = toucher->frames[toucher->blame.frame];

	return touching == creator->frames[creator->blame.frame] || touching == caller ||
	       toucher->frames[culprit_caller(toucher) ?: toucher->blame.frame] == caller;
}

/* Its creator is unknown, or has only set space aside, so whoever touched the pages says more. */
static bool explain_by_touch(const struct inquiry *inquiry, struct finding *finding,
			     struct culprit culprit)
{
	const struct scene *scene = inquiry->scene;
	const struct known_stack *creator = stack_find(scene, culprit.stack);
	struct culprit toucher = culprit_in_tally(
		scene, &scene->activity->faulted,
		culprit.holder->is_file ? FILE_KINDS : TOUCHING_KINDS, FAULTED_BYTES);
	const struct known_stack *known = stack_find(scene, toucher.stack);

	if (!known || toucher.amount < MIN(culprit.amount, culprit.holder->grown_bytes) / 2 ||
	    !culprit.holder->grown_bytes || (creator && is_same_code(creator, known)) ||
	    (creator && known->blame.role < MAX(creator->blame.role, ROLE_LIBRARY)))
		return false;
	finding_append(finding, ", and first touched mostly by %s.",
		       culprit_name(scene, toucher.stack).text);
	if (!creator || creator->blame.role < known->blame.role)
		finding->stack = toucher.stack;
	if (creator ? !names_keeper(creator, culprit.holder->agent) : !culprit.holder->is_file)
		add_caveat(finding, creator ?: known);
	return true;
}

static const char *stackless_origin(uint32_t agent)
{
	if (agent == AGENT_BEFORE_TRACE)
		return "mapped before the trace";
	if (agent == AGENT_EXEC || agent == AGENT_STACK_GROWTH)
		return "which the kernel mapped";
	return "mapped by code that was not seen";
}

/* The kernel's names for memory that has no file tell a newcomer little. */
static const char *plain_name(const char *name)
{
	static const char *const shared[] = { "/dev/zero (deleted)", "/SYSV", NULL };

	if (starts_with_any(name, shared))
		return "shared memory";
	return *name ? name : "anonymous memory";
}

/* Where the heap view knows who keeps the memory, it would mislead to name who needed a page. */
static const char *watched_heap_of(const struct scene *scene, const struct peak_holder *holder,
				   const struct known_stack *creator)
{
	const struct process *process = culprit_find_process(scene, holder->pid);
	const struct space *space = process ? process->space : NULL;
	enum heap_manager manager = creator ? creator->blame.manager : MANAGER_NONE;

	if (!space || (creator && names_keeper(creator, holder->agent)))
		return NULL;
	if (manager == MANAGER_PYTHON)
		return space->census.types.count ? "Python's heap of small objects" : NULL;
	if (creator ? manager > MANAGER_PYTHON : strcmp(holder->name, "[heap]") != 0)
		return NULL;
	return space->heap ? "the heap of malloc" : NULL;
}

static bool passes_through(const struct known_stack *stack, const char *part_of_name)
{
	for (uint32_t i = 0; i < stack->depth; i++)
		if (strstr(stack->frames[i], part_of_name))
			return true;
	return false;
}

/* The JVM maps its memory itself, and only the heap's is touched by the program's methods. */
static void explain_jvm_memory(const struct inquiry *inquiry, struct finding *finding,
			       struct culprit culprit)
{
	const struct known_stack *creator = stack_find(inquiry->scene, culprit.stack);

	if (passes_through(creator, "metaspace::")) {
		finding_append(finding, "is the JVM's metaspace, which holds its classes.");
	} else if (passes_through(creator, "CodeHeap::")) {
		finding_append(finding, "is the JVM's cache of compiled code.");
	} else {
		finding_append(finding, "was mapped by the JVM");
		if (explain_by_touch(inquiry, finding, culprit))
			return;
		finding_append(finding, ".");
		add_caveat(finding, creator);
	}
}

void explain_memory(const struct inquiry *inquiry, struct finding *finding, struct culprit culprit)
{
	const struct scene *scene = inquiry->scene;
	const struct peak_holder *holder = culprit.holder;
	const struct known_stack *creator = stack_find(scene, culprit.stack);

	if (!holder)
		return;

	const char *heap = watched_heap_of(scene, holder, creator);

	finding->pid = holder->pid;
	finding_append(finding, " %s of it ", units_bytes(culprit.amount).text);
	if (heap) {
		finding_append(finding, "is %s.", heap);
		finding->view = "heap";
		finding->table = NULL;
		return;
	}
	finding->stack = culprit.stack;
	if (creator && !holder->is_file && creator->blame.manager == MANAGER_JVM &&
	    creator->blame.role <= ROLE_INTERPRETER) {
		explain_jvm_memory(inquiry, finding, culprit);
		return;
	}
	if (creator && holder->is_file)
		finding_append(finding, "is %s, mapped by %s", plain_name(holder->name),
			       culprit_name(scene, culprit.stack).text);
	else if (creator)
		finding_append(finding, "was allocated by %s",
			       culprit_name(scene, culprit.stack).text);
	else
		finding_append(finding, "is %s, %s", plain_name(holder->name),
			       stackless_origin(holder->agent));
	if (scene->processes->joined > 1 && holder->processes == 1)
		finding_append(finding, " in %s", culprit_process(scene, holder->pid).text);
	if (explain_by_touch(inquiry, finding, culprit))
		return;
	finding_append(finding, ".");
	if (creator && !names_keeper(creator, holder->agent))
		add_caveat(finding, creator);
}
