/* One line of function_graph text, in the kernel's layout with any columns, or in trace-cmd's. */
#pragma once

#include "import/calls/call_sender.h"

enum graph_line_kind {
	GRAPH_FOREIGN,   /* nothing that the tracer prints */
	GRAPH_BROKEN,    /* it starts as the tracer's lines do */
	GRAPH_NOTHING,   /* a heading, a rule, the end of an interrupt and the like */
	GRAPH_ENTRY,     /* f() { */
	GRAPH_LEAF,      /* f(); */
	GRAPH_EXIT,      /* }, with or without a name */
	GRAPH_COMMENT,   /* a message or another trace event */
	GRAPH_INTERRUPT, /* the next call is an interrupt's */
	GRAPH_SWITCH,    /* the CPU goes from task to next_task */
	GRAPH_LOSS,
};

struct graph_task {
	bool known;
	uint32_t pid;
	struct span comm;
};

/* Its spans point into the text. */
struct graph_line {
	enum graph_line_kind kind;
	bool has_columns, has_time, has_duration;
	uint32_t cpu;
	uint32_t indent;
	uint64_t time_ns, duration_ns, lost;
	struct graph_task task, next_task;
	struct function_name function; /* empty in an exit that has none */
	struct span comment;
};

void graph_line_parse(const char *text, struct graph_line *line);

static inline bool graph_line_is_call(const struct graph_line *line)
{
	return line->kind == GRAPH_ENTRY || line->kind == GRAPH_LEAF || line->kind == GRAPH_EXIT;
}
