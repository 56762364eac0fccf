#include "import/calls/graph_line.h"

#define TASK_COLUMN_MAX 32
#define FLAGS_COLUMN_MAX 6
#define TAB_WIDTH 8

/* "comm-pid". The name may hold anything, dashes too. */
static bool parse_task(const char *start, const char *end, struct graph_task *task)
{
	const char *digits = end = trim_end(start, end);
	uint64_t pid;

	while (digits > start && is_digit(digits[-1]))
		digits--;
	if (digits == end || digits == start || digits[-1] != '-' || !scan_number(digits, &pid) ||
	    pid > UINT32_MAX)
		return false;
	*task = (struct graph_task){ true, pid, span_between(start, digits - 1) };
	return true;
}

static const char *scan_task_column(const char *text, struct graph_line *line)
{
	for (const char *end = text; !line->task.known && *end && end < text + TASK_COLUMN_MAX;
	     end++)
		if (*end == '|' && parse_task(text, end, &line->task))
			return end + 1;
	return NULL;
}

/* The flags of latency-format, such as "d.h1.". */
static const char *scan_flags_column(const char *text)
{
	const char *end = skip_word(text);

	return end - text <= FLAGS_COLUMN_MAX && *text != '#' ? scan_literal(end, "|") : NULL;
}

static const char *scan_cpu(const char *text, const char *closer, uint32_t *cpu)
{
	uint64_t number;
	const char *end = scan_literal(scan_number(text, &number), closer);

	if (!end || number > IMPORTED_CPU_MAX)
		return NULL;
	*cpu = number;
	return end;
}

static const char *scan_numeric_column(const char *text, struct graph_line *line)
{
	const char *end = line->cpu == CPU_UNKNOWN ? scan_cpu(text, ")", &line->cpu) : NULL;
	uint64_t value;

	if (end) {
		/* The latency tracers put a relative time before the CPU. */
		line->has_duration = false;
		return end;
	}
	end = scan_decimal(text, NS_PER_US, &value);
	if (scan_literal(end, "us")) {
		end = scan_literal(scan_literal(end, "us"), "|");
		line->has_duration = end;
		line->duration_ns = value;
		return end;
	}
	end = line->has_columns ? NULL
				: scan_literal(scan_decimal(text, NS_PER_SECOND, &value), "|");
	if (end) {
		line->has_time = true;
		line->time_ns = value;
	}
	return end;
}

static bool is_duration_mark(char character)
{
	return character == '+' || character == '!' || character == '#' || character == '*' ||
	       character == '@' || character == '$';
}

/* Returns what follows the column that starts at @text, or NULL if none does. */
static const char *scan_column(const char *text, struct graph_line *line)
{
	const char *end = NULL;

	if (*text == '|')
		return text + 1;
	if (is_digit(*text))
		end = scan_numeric_column(text, line);
	else if (is_duration_mark(*text))
		end = scan_numeric_column(text + 1, line);
	if (end || !strchr(text, '|'))
		return end;
	return scan_task_column(text, line) ?: scan_flags_column(text);
}

static uint32_t screen_column(const char *text, const char *at)
{
	uint32_t column = 0;

	for (; text < at; text++)
		column += *text == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
	return column;
}

/* Returns the start of what the columns are about. */
static const char *scan_columns(const char *text, struct graph_line *line)
{
	const char *start = text;
	const char *at = skip_blanks(start);

	for (const char *end; (end = scan_column(at, line)); at = skip_blanks(start)) {
		line->has_columns = true;
		start = end;
	}
	line->indent = memchr(start, '\t', at - start)
			       ? screen_column(text, at) - screen_column(text, start)
			       : at - start;
	return at;
}

/* A comment that was cut off may have lost part of the name, and "ret=1" or "= 1" is none. */
static enum graph_line_kind parse_exit(const char *text, struct graph_line *line)
{
	const char *comment = scan_literal(text + 1, "/*");
	struct function_name name;

	if (comment && strstr(comment, "*/") && scan_function_name(skip_blanks(comment), &name) &&
	    !memchr(name.name.at, '=', name.name.length))
		line->function = name;
	return GRAPH_EXIT;
}

static enum graph_line_kind parse_call(const char *text, struct graph_line *line)
{
	const char *end = scan_literal(scan_function_name(text, &line->function), "(");

	while (end && (end = strchr(end, ')'))) {
		end = skip_blanks(end + 1);
		if (*end == '{' || *end == ';')
			return *end == '{' ? GRAPH_ENTRY : GRAPH_LEAF;
	}
	return GRAPH_FOREIGN;
}

static enum graph_line_kind take_comment(const char *start, const char *end,
					 struct graph_line *line)
{
	start = skip_blanks(start);
	line->comment = span_between(start, trim_end(start, end));
	return GRAPH_COMMENT;
}

static enum graph_line_kind parse_switch(const char *text, struct graph_line *line)
{
	const char *arrow = strstr(text, " => ");

	if (arrow && parse_task(text, arrow, &line->task) &&
	    parse_task(skip_blanks(arrow + 3), strchr(arrow, '\0'), &line->next_task))
		return GRAPH_SWITCH;
	return GRAPH_FOREIGN;
}

static enum graph_line_kind parse_body(const char *text, struct graph_line *line)
{
	if (*text == '}')
		return parse_exit(text, line);
	if (scan_literal(text, "/*")) {
		const char *end = strstr(text + 2, "*/");

		return end ? take_comment(text + 2, end, line) : GRAPH_NOTHING;
	}
	if (*text == '#' && !line->has_columns)
		return take_comment(text + 1, strchr(text, '\0'), line);
	if (scan_literal(text, "=====") || scan_literal(text, "<====="))
		return *text == '=' ? GRAPH_INTERRUPT : GRAPH_NOTHING;

	enum graph_line_kind kind = parse_call(text, line);

	return kind == GRAPH_FOREIGN && line->has_columns ? parse_switch(text, line) : kind;
}

/* Seconds or, with --raw-ts, nanoseconds. With --ts-diff, "(+12)" follows. */
static const char *scan_timestamp(const char *text, struct graph_line *line)
{
	const char *end =
		scan_literal(scan_number(text, &line->time_ns), ":")
			?: scan_literal(scan_decimal(text, NS_PER_SECOND, &line->time_ns), ":");

	if (!end)
		return NULL;
	line->has_columns = line->has_time = true;
	end = skip_blanks(end);
	return scan_literal(end, "(+") ? skip_blanks(skip_word(end)) : end;
}

/* With -l: "comm-pid 0d.h1", where the CPU runs into the flags. */
static const char *scan_latency_task(const char *text, struct graph_line *line)
{
	for (const char *end = skip_word(text); *end && end < text + TASK_COLUMN_MAX;
	     end = skip_word(skip_blanks(end)))
		if (parse_task(text, end, &line->task) &&
		    scan_cpu(skip_blanks(end), "", &line->cpu))
			return skip_word(skip_blanks(end));
	return NULL;
}

/* "comm-pid [cpu] flags seconds:". Returns the event's name. */
static const char *scan_trace_cmd_prefix(const char *text, struct graph_line *line)
{
	const char *at = NULL;

	for (const char *open = text; !at && (open = strchr(open, '[')); open++)
		if (parse_task(text, open, &line->task))
			at = scan_cpu(open + 1, "]", &line->cpu);
	at = at ?: scan_latency_task(text, line);
	for (int word = 0; at && word < 2; word++, at = skip_word(skip_blanks(at))) {
		const char *event = scan_timestamp(skip_blanks(at), line);

		if (event)
			return event;
	}
	return NULL;
}

static enum graph_line_kind parse_trace_cmd(const char *text, struct graph_line *line)
{
	const char *event = scan_trace_cmd_prefix(text, line);
	const char *rest =
		scan_literal(event, "funcgraph_entry:") ?: scan_literal(event, "funcgraph_exit:");

	if (rest)
		return parse_body(scan_columns(rest, line), line);
	if (strstr(text, "funcgraph_entry") || strstr(text, "funcgraph_exit"))
		return GRAPH_BROKEN;
	if (!event)
		return GRAPH_FOREIGN;
	/* A message follows the name of the function that printed it. */
	rest = scan_literal(event, "print:") ?: scan_literal(event, "bprint:")
						?: scan_literal(event, "bputs:");
	if (rest && skip_word(skip_blanks(rest))[-1] == ':')
		rest = skip_word(skip_blanks(rest));
	return take_comment(rest ?: event, strchr(event, '\0'), line);
}

/*
 * "CPU:1 [LOST 25 EVENTS]", or trace-cmd's "CPU:1 [25 EVENTS DROPPED]"; the number may be missing.
 */
static bool parse_loss(const char *text, struct graph_line *line)
{
	const char *rest = scan_cpu(scan_literal(text, "CPU:"), "[", &line->cpu);

	line->lost = 1;
	scan_number(scan_literal(rest, "LOST") ?: rest, &line->lost);
	return rest && strstr(rest, "EVENTS");
}

static bool says_nothing(const char *text)
{
	static const char *const starts[] = {
		"-----", "(Overruns:", "*/",   "=>",     "[...]",
		"cpus=", "version =",  "CPU ", "<stack", "<user stack"
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (scan_literal(text, starts[i]))
			return true;
	return !*text;
}

void graph_line_parse(const char *text, struct graph_line *line)
{
	static const struct graph_line blank = { .cpu = CPU_UNKNOWN };

	*line = blank;
	line->kind = parse_body(scan_columns(text, line), line);
	if (line->kind != GRAPH_FOREIGN)
		return;

	bool had_columns = line->has_columns;

	text = skip_blanks(text);
	*line = blank;
	line->kind = parse_trace_cmd(text, line);
	if (line->kind != GRAPH_FOREIGN)
		return;
	if (had_columns || line->has_columns)
		line->kind = GRAPH_BROKEN;
	else if (parse_loss(text, line))
		line->kind = GRAPH_LOSS;
	else if (says_nothing(text))
		line->kind = GRAPH_NOTHING;
}
