#include "import/calls/trace_stat.h"

#include <inttypes.h>

#include "base/array.h"
#include "import/calls/call_sender.h"
#include "text/lines.h"

#define PREVIEW_BYTES (16 * KIB)
#define SQUARE_NS_PER_SQUARE_US (NS_PER_US * NS_PER_US)

struct stat_reader {
	struct call_sender sender;
	const char *name;
	struct remarks *remarks;
	uint32_t tables;    /* whose headings have been read */
	uint32_t named_cpu; /* of the next table, where a file name tells */
	uint32_t cpu;
	bool has_times, has_variance;
	uint64_t broken_line;     /* the latest, which is no damage unless a row follows */
	ARRAY(struct event) rows; /* of a first table, whose CPU depends on whether more follow */
};

/* Finds "function3", as in a path. Returns what follows it. */
static const char *scan_file_name(const char *text, const char *end, uint32_t *cpu)
{
	const char *slash = memrchr(text, '/', end - text);
	uint64_t number;
	const char *rest = scan_number(scan_literal(slash ? slash + 1 : text, "function"), &number);

	if (!rest || rest > end || number > IMPORTED_CPU_MAX)
		return NULL;
	*cpu = number;
	return rest;
}

/* grep starts each line with the name of its file. */
static const char *skip_grep_prefix(const char *text, uint32_t *cpu)
{
	const char *colon = strchr(text, ':');

	return colon && scan_file_name(text, colon, cpu) == colon ? colon + 1 : text;
}

static bool is_heading(const char *text)
{
	return scan_literal(scan_literal(text, "Function"), "Hit");
}

bool trace_stat_recognise(struct input *input)
{
	struct lines lines;
	uint32_t cpu;

	lines_init_preview(&lines, input, PREVIEW_BYTES);
	while (lines_next(&lines))
		if (is_heading(skip_grep_prefix(soften_spaces(lines.text), &cpu)))
			return true;
	return false;
}

static void send_rows(struct stat_reader *reader)
{
	ARRAY_FOR_EACH(row, &reader->rows) {
		row->cpu = reader->cpu;
		call_sender_send(&reader->sender, row);
	}
	reader->rows.count = 0;
}

/* Tables without names are numbered as they come, but one alone could be any CPU's. */
static void begin_table(struct stat_reader *reader, const char *heading)
{
	if (reader->cpu == CPU_UNKNOWN)
		reader->cpu = 0;
	send_rows(reader);
	reader->cpu = reader->named_cpu == CPU_UNKNOWN && reader->tables ? reader->cpu + 1
									 : reader->named_cpu;
	reader->named_cpu = CPU_UNKNOWN;
	reader->has_times = strstr(heading, "Time");
	reader->has_variance = strstr(heading, "s^2");
	reader->tables++;
}

static const char *scan_microseconds(const char *text, uint64_t unit, uint64_t *value)
{
	return scan_literal(scan_decimal(text, unit, value), "us");
}

static bool parse_row(const struct stat_reader *reader, const char *text,
		      struct function_name *name, struct function_profile_event *row)
{
	uint64_t mean_ns;

	text = scan_number(scan_function_name(text, name), &row->count);
	if (!text || !reader->has_times)
		return text && !*skip_blanks(text);
	text = scan_microseconds(text, NS_PER_US, &row->total_ns);
	/* A row stands without a variance that is cut off, or too large to hold. */
	row->has_variance = reader->has_variance &&
			    scan_microseconds(scan_microseconds(text, NS_PER_US, &mean_ns),
					      SQUARE_NS_PER_SQUARE_US, &row->variance_ns2);
	return text;
}

static int take_row(struct stat_reader *reader, const char *text, uint64_t number,
		    struct error *error)
{
	struct event event = { .type = EVENT_FUNCTION_PROFILE };
	struct function_name name;

	if (!parse_row(reader, text, &name, &event.function_profile)) {
		reader->broken_line = number;
		remarks_add(reader->remarks,
			    "%s: line %" PRIu64 " is left out: it is no row of a function profile",
			    reader->name, number);
		return 0;
	}

	const struct sent_function *function =
		call_sender_function(&reader->sender, &name, false, error);

	if (!function)
		return error_set(error, "%s: %s", reader->name, error->message);
	reader->remarks->damaged |= reader->broken_line > 0;
	event.function_profile.function = function->id;
	ARRAY_PUSH(&reader->rows, event);
	return 0;
}

static int take_line(struct stat_reader *reader, struct lines *lines, struct error *error)
{
	const char *text =
		skip_blanks(skip_grep_prefix(soften_spaces(lines->text), &reader->named_cpu));
	const char *banner = scan_literal(text, "==>"); /* as head and tail print it */

	if (is_heading(text))
		begin_table(reader, text);
	else if (banner)
		scan_file_name(banner, strchr(banner, '\0'), &reader->named_cpu);
	else if (reader->tables && *text && *text != '-' && *text != '#')
		return take_row(reader, text, lines->number, error);
	return 0;
}

int trace_stat_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
		    struct error *error)
{
	struct stat_reader reader = { .name = input->name,
				      .remarks = remarks,
				      .named_cpu = CPU_UNKNOWN };
	struct lines lines;
	int status = 0;

	scan_file_name(input->name, strchr(input->name, '\0'), &reader.named_cpu);
	call_sender_begin(&reader.sender, sink, 0);
	lines_init(&lines, input);
	while (!status && lines_next(&lines))
		status = take_line(&reader, &lines, error);
	send_rows(&reader);
	ARRAY_FREE(&reader.rows);
	call_sender_end(&reader.sender);
	return status;
}
