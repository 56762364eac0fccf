#include "import/calls/graph.h"

#include <inttypes.h>

#include "import/calls/graph_comment.h"
#include "import/calls/graph_stacks.h"
#include "text/lines.h"

#define RECOGNITION_BYTES (256 * KIB)
#define SURVEY_BYTES MIB

struct graph_reader {
	struct call_sender sender;
	struct graph_stacks stacks;
	struct graph_stack *latest;
	const char *name;
	struct remarks *remarks;
	struct error *error;

	bool indented; /* without indentation, only the braces tell how calls nest */
	bool has_cpus;
	bool has_entries; /* with tracing_thresh, only the exits of long calls are printed */
	uint64_t origin_ns;
	uint64_t broken_line; /* the one just read, which is no damage if it is the last */
	uint64_t foreign_lines, first_foreign_line, lost;
};

bool graph_recognise(struct input *input)
{
	struct lines lines;
	struct graph_line line;
	uint64_t calls = 0;
	uint64_t foreign = 0;

	lines_init_preview(&lines, input, RECOGNITION_BYTES);
	while (lines_next(&lines)) {
		graph_line_parse(soften_spaces(lines.text), &line);
		if ((graph_line_is_call(&line) && line.kind != GRAPH_EXIT && line.has_columns) ||
		    (line.kind == GRAPH_EXIT && line.has_duration) ||
		    (line.kind == GRAPH_COMMENT && span_is(line.comment, "tracer: function_graph")))
			return true;
		calls += line.kind == GRAPH_ENTRY || line.kind == GRAPH_LEAF;
		foreign += line.kind == GRAPH_FOREIGN || line.kind == GRAPH_BROKEN;
	}
	/* With every column off, source code looks much the same. */
	return calls > 10 * foreign;
}

/* Banners name their CPU even where the other lines do not. */
static uint32_t cpu_of_banner(const struct graph_reader *reader, const struct graph_line *banner)
{
	return reader->has_cpus ? banner->cpu : CPU_UNKNOWN;
}

/* Learns from the start of the text what must be known before its first line. */
static void survey(struct graph_reader *reader, struct input *input)
{
	struct lines lines;
	struct graph_line line;
	uint32_t first_indent = UINT32_MAX;

	lines_init_preview(&lines, input, SURVEY_BYTES);
	while (lines_next(&lines)) {
		graph_line_parse(soften_spaces(lines.text), &line);
		if (line.kind == GRAPH_SWITCH)
			graph_stacks_foresee(&reader->stacks, cpu_of_banner(reader, &line), &line);
		if (!graph_line_is_call(&line))
			continue;
		if (first_indent == UINT32_MAX) {
			first_indent = line.indent;
			reader->origin_ns = line.has_time ? line.time_ns : 0;
		}
		reader->indented |=
			line.indent > first_indent + 1 || line.indent + 1 < first_indent;
		reader->has_entries |= line.kind != GRAPH_EXIT;
		reader->has_cpus |= line.cpu != CPU_UNKNOWN;
	}
}

static void send_for(struct graph_reader *reader, const struct graph_stack *stack,
		     const struct graph_line *line, struct event *event)
{
	event->cpu = line->cpu;
	event->tid = stack->pid;
	call_sender_send(&reader->sender, event);
}

static void announce_name(struct graph_reader *reader, struct graph_stack *stack)
{
	stack->renamed = false;
	call_sender_send(&reader->sender, &(struct event){ .type = EVENT_THREAD,
							   .tid = stack->pid,
							   .thread.comm = stack->comm });
}

/* There is a number between those of two depths, for an exit that has no entry. */
static uint64_t stack_pointer_at(size_t depth)
{
	return 2 * (CALL_MAX_DEPTH + 1 - depth);
}

/* Drops the open calls that are indented by @indent or more: their exits are missing. */
static void close_from(const struct graph_reader *reader, struct graph_stack *stack,
		       uint32_t indent)
{
	while (reader->indented && stack->open.count &&
	       stack->open.items[stack->open.count - 1].indent >= indent)
		stack->open.count--;
}

static int enter_call(struct graph_reader *reader, struct graph_stack *stack, struct graph_cpu *cpu,
		      const struct graph_line *line, struct call_place *place)
{
	const struct sent_function *function = call_sender_function(
		&reader->sender, &line->function, cpu->interrupted, reader->error);

	if (!function)
		return -1;
	cpu->interrupted = false;
	close_from(reader, stack, line->indent);
	if (stack->open.count == CALL_MAX_DEPTH)
		return error_set(reader->error,
				 "calls nest more than %d deep; limit them with max_graph_depth",
				 CALL_MAX_DEPTH);
	place->stack_pointer = stack_pointer_at(stack->open.count);
	ARRAY_PUSH(&stack->open, (struct open_call){ line->indent, function });
	send_for(
		reader, stack, line,
		&(struct event){ .type = EVENT_FUNCTION_ENTRY,
				 .function_entry = { .function = function->id, .place = *place } });
	place->after_loss = false;
	return 0;
}

/* An exit may be one column out, as in text that was typed or trimmed. */
static const struct open_call *take_entry(const struct graph_reader *reader,
					  struct graph_stack *stack, uint32_t indent)
{
	close_from(reader, stack, indent + 2);
	if (!stack->open.count ||
	    (reader->indented && stack->open.items[stack->open.count - 1].indent + 1 < indent))
		return NULL;
	return &stack->open.items[--stack->open.count];
}

static int leave_call(struct graph_reader *reader, struct graph_stack *stack,
		      const struct graph_line *line, const struct call_place *place)
{
	const struct open_call *entry = take_entry(reader, stack, line->indent);
	struct function_exit_event exit = { .place = *place, .timing = TIMING_UNKNOWN };

	exit.place.stack_pointer = stack_pointer_at(stack->open.count) + !entry;
	if (line->kind == GRAPH_EXIT && entry && line->function.name.length &&
	    !spans_equal(line->function.name, entry->function->spelling.name)) {
		const struct sent_function *other = call_sender_function(
			&reader->sender, &line->function, false, reader->error);

		if (!other)
			return -1;
		exit.function = other->id;
	}
	if (line->has_duration) {
		exit.timing = TIMING_GIVEN;
		exit.duration_ns = line->duration_ns;
	} else if (line->has_time && line->kind == GRAPH_EXIT) {
		exit.timing = TIMING_BY_EVENTS;
	}
	send_for(reader, stack, line,
		 &(struct event){ .type = EVENT_FUNCTION_EXIT, .function_exit = exit });
	return 0;
}

/* Nothing says what it called, so it is counted as a profile's calls are. */
static int take_lone_exit(struct graph_reader *reader, const struct graph_line *line)
{
	const struct sent_function *function =
		call_sender_function(&reader->sender, &line->function, false, reader->error);

	if (!function)
		return -1;
	call_sender_send(&reader->sender,
			 &(struct event){ .type = EVENT_FUNCTION_PROFILE,
					  .cpu = line->cpu,
					  .function_profile = { function->id, 1,
								.total_ns = line->duration_ns } });
	return 0;
}

static int take_call(struct graph_reader *reader, const struct graph_line *line)
{
	struct graph_cpu *cpu = graph_stacks_cpu(&reader->stacks, line->cpu);
	struct graph_stack *stack = graph_stacks_find(&reader->stacks, cpu, line);
	struct call_place place = { .context = stack->context,
				    .after_loss =
					    stack->cpu && stack->cpu->losses != stack->losses };

	reader->latest = stack;
	stack->cpu = cpu;
	stack->losses = cpu->losses;
	if (place.after_loss)
		stack->open.count = 0;
	if (stack->renamed)
		announce_name(reader, stack);
	if (line->kind != GRAPH_EXIT && enter_call(reader, stack, cpu, line, &place))
		return -1;
	return line->kind == GRAPH_ENTRY ? 0 : leave_call(reader, stack, line, &place);
}

static void take_comment(struct graph_reader *reader, const struct graph_line *line)
{
	const struct graph_stack *stack = reader->latest;

	if (line->has_columns)
		stack = graph_stacks_find(&reader->stacks,
					  graph_stacks_cpu(&reader->stacks, line->cpu), line);
	graph_comment_send(&reader->sender, line, stack ? stack->context : 0);
}

static void take_switch(struct graph_reader *reader, const struct graph_line *banner)
{
	uint32_t cpu = cpu_of_banner(reader, banner);

	graph_stacks_switch(&reader->stacks, cpu, banner);
	reader->latest = graph_stacks_cpu(&reader->stacks, cpu)->running;
}

static void take_loss(struct graph_reader *reader, const struct graph_line *line)
{
	graph_stacks_cpu(&reader->stacks, cpu_of_banner(reader, line))->losses++;
	reader->lost = saturating_add(reader->lost, line->lost);
	call_sender_send(&reader->sender,
			 &(struct event){ .type = EVENT_LOSS,
					  .loss = { LOSS_CALLS, LOSS_RING_FULL, line->lost } });
}

static void remark_on_broken_line(struct graph_reader *reader, bool last)
{
	if (!reader->broken_line)
		return;
	reader->remarks->damaged |= !last;
	remarks_add(reader->remarks, "%s: line %" PRIu64 " is left out: %s", reader->name,
		    reader->broken_line, last ? "it is cut off" : "it is no call, exit or comment");
	reader->broken_line = 0;
}

static int take_line(struct graph_reader *reader, struct lines *lines)
{
	struct graph_line line;

	graph_line_parse(soften_spaces(lines->text), &line);
	if (lines->garbled && line.kind != GRAPH_COMMENT)
		line.kind = GRAPH_BROKEN;
	if (line.kind != GRAPH_NOTHING && line.kind != GRAPH_FOREIGN)
		remark_on_broken_line(reader, false);
	if (line.has_time && line.time_ns > reader->origin_ns + reader->sender.time_ns)
		reader->sender.time_ns = line.time_ns - reader->origin_ns;
	if (line.kind == GRAPH_EXIT && !reader->has_entries && line.function.name.length)
		return take_lone_exit(reader, &line);
	if (graph_line_is_call(&line))
		return take_call(reader, &line);
	if (line.kind == GRAPH_COMMENT)
		take_comment(reader, &line);
	else if (line.kind == GRAPH_INTERRUPT)
		graph_stacks_cpu(&reader->stacks, line.cpu)->interrupted = true;
	else if (line.kind == GRAPH_SWITCH)
		take_switch(reader, &line);
	else if (line.kind == GRAPH_LOSS)
		take_loss(reader, &line);
	else if (line.kind == GRAPH_BROKEN)
		reader->broken_line = lines->number;
	else if (line.kind == GRAPH_FOREIGN && !reader->foreign_lines++)
		reader->first_foreign_line = lines->number;
	return 0;
}

static void add_last_remarks(struct graph_reader *reader)
{
	remark_on_broken_line(reader, true);
	if (reader->foreign_lines)
		remarks_add(reader->remarks,
			    "%s: lines that are not function_graph text are left out: %" PRIu64
			    ", from line %" PRIu64,
			    reader->name, reader->foreign_lines, reader->first_foreign_line);
	if (reader->lost)
		remarks_add(reader->remarks,
			    "%s: ftrace lost %" PRIu64 " events; raise its buffer_size_kb",
			    reader->name, reader->lost);
}

int graph_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
	       struct error *error)
{
	struct graph_reader reader = { .name = input->name, .remarks = remarks, .error = error };
	struct lines lines;
	int status = 0;

	survey(&reader, input);
	call_sender_begin(&reader.sender, sink, reader.origin_ns);
	lines_init(&lines, input);
	while (!status && !reader.sender.stopped && lines_next(&lines))
		status = take_line(&reader, &lines);
	if (status)
		error_set(error, "%s: line %" PRIu64 ": %s", input->name, lines.number,
			  error->message);
	add_last_remarks(&reader);
	call_sender_end(&reader.sender);
	graph_stacks_deinit(&reader.stacks);
	return status;
}
