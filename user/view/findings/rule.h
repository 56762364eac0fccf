/*
 * A rule looks at the model and may add a finding: a sentence with a figure, the user's own
 * function, and where to see more. It claims no more than its evidence shows.
 */
#pragma once

#include "view/common/heaps.h"
#include "view/common/holders.h"
#include "view/common/shortage.h"
#include "view/common/stack_cells.h"

/* Most important first. Among equals, the larger figure leads. */
enum urgency {
	URGENCY_FATAL,     /* the program has died, or its calls fail */
	URGENCY_DIAGNOSED, /* the cause is known, and not only the symptom */
	URGENCY_GROWING,   /* it will get worse */
	URGENCY_COSTLY,
	URGENCY_ANSWER, /* no warning, from here on */
	URGENCY_HINT,
};

struct finding {
	const char *kind;
	enum urgency urgency;
	uint32_t pid, stack; /* 0 for none */
	uint64_t bytes;
	const char *view, *table; /* that have the evidence; the table may be NULL */
	char *text;
};

typedef ARRAY(struct finding) finding_list;

struct inquiry {
	const struct scene *scene;
	peak_holders holders;
	heap_list heaps;
	cgroup_list cgroups;
	struct report io; /* the tables of that view */
	finding_list findings;
};

/* Each is defined as NAME_rule, in a file of its own. */
/* clang-format off */
#define RULE_LIST(X) \
	X(oom) X(map_limit) X(leak) X(fragmentation) X(untrimmed) X(multiplying) X(live_blocks) \
	X(growth) X(memory_pressure) X(cgroup_shmem) X(cgroup_cache) X(refault) X(copy_on_write) \
	X(huge_bloat) X(fault_stalls) X(readahead) X(lost_events) X(peak) X(cold) X(busy_file) X(huge_gain)
/* clang-format on */

#define RULE_DECLARATION(name) void name##_rule(struct inquiry *inquiry);
RULE_LIST(RULE_DECLARATION)

/* Returns the finding, which is valid until the next is added. */
struct finding *finding_add(struct inquiry *inquiry, struct finding finding, const char *format,
			    ...) PRINTF_LIKE(3, 4);
void finding_append(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);
/* NULL if there is none of that kind yet. */
struct finding *finding_of_kind(const struct inquiry *inquiry, const char *kind);

/* The findings of all rules, most important first. */
finding_list findings_gather(const struct scene *scene);
void findings_free(finding_list *findings);
