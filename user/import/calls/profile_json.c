#include "import/calls/profile_json.h"

#include <json-c/linkhash.h>
#include <math.h>
#include <stdlib.h>

#include "import/calls/call_sender.h"
#include "text/json_document.h"

#define START_BYTES 32

struct profile_reader {
	struct call_sender sender;
	const char *name;
	struct remarks *remarks;
	struct error *error;
};

static const char *scan_cpu_key(const char *text, uint64_t *cpu)
{
	text = scan_number(scan_literal(text, "cpu") ?: text, cpu);
	return text && *cpu <= IMPORTED_CPU_MAX ? text : NULL;
}

bool profile_json_recognise(struct input *input)
{
	char start[START_BYTES];
	uint64_t cpu;

	json_document_start(input, start, sizeof(start));
	return scan_literal(scan_cpu_key(scan_literal(start, "{\""), &cpu), "\":{");
}

/* NAN if it is missing or no number. One in quotes will do. */
static double figure_of(struct json_object *entry, const char *key)
{
	const char *text = json_object_get_string(json_object_object_get(entry, key));
	char *end = NULL;
	double value = text ? strtod(text, &end) : NAN;

	return end && end > text && !*end ? value : NAN;
}

static bool to_whole(double value, uint64_t *whole)
{
	bool fits = value >= 0 && value < 0x1p63;

	*whole = fits ? llround(value) : 0;
	return fits;
}

static bool parse_entry(struct json_object *entry, struct function_profile_event *row)
{
	double hits = figure_of(entry, "hits");
	double total_us = figure_of(entry, "time");

	if (!json_object_object_get(entry, "time"))
		total_us =
			json_object_object_get(entry, "avg") ? figure_of(entry, "avg") * hits : 0;
	row->has_variance =
		to_whole(figure_of(entry, "s_2") * NS_PER_US * NS_PER_US, &row->variance_ns2);
	return to_whole(hits, &row->count) && to_whole(total_us * NS_PER_US, &row->total_ns);
}

static void leave_out(struct profile_reader *reader, const char *key, const char *reason)
{
	reader->remarks->damaged = true;
	remarks_add(reader->remarks, "%s: \"%.80s\" is left out: %s", reader->name, key, reason);
}

static int send_entry(struct profile_reader *reader, uint32_t cpu, const char *key,
		      struct json_object *entry)
{
	struct event event = { .type = EVENT_FUNCTION_PROFILE, .cpu = cpu };
	struct function_name name;
	const char *end = scan_function_name(key, &name);

	if (!end || *end)
		name = (struct function_name){ .name = { key, strnlen(key, FUNCTION_NAME_MAX) } };
	if (!parse_entry(entry, &event.function_profile)) {
		leave_out(reader, key, "its hits and time must be numbers, and not negative");
		return 0;
	}

	const struct sent_function *function =
		call_sender_function(&reader->sender, &name, false, reader->error);

	if (!function)
		return error_set(reader->error, "%s: %s", reader->name, reader->error->message);
	event.function_profile.function = function->id;
	call_sender_send(&reader->sender, &event);
	return 0;
}

static int send_cpu(struct profile_reader *reader, const char *key, struct json_object *functions)
{
	uint64_t cpu;
	const char *end = scan_cpu_key(key, &cpu);
	struct json_object_iter member;

	if (!end || *end || !json_object_is_type(functions, json_type_object)) {
		leave_out(reader, key, "it is not a CPU's number with an object of functions");
		return 0;
	}
	json_object_object_foreachC(functions, member)
	{
		if (send_entry(reader, cpu, member.key, member.val))
			return -1;
	}
	return 0;
}

int profile_json_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
		      struct error *error)
{
	struct profile_reader reader = { .name = input->name, .remarks = remarks, .error = error };
	struct json_object *cpus = json_document_read(input, remarks, error);
	struct json_object_iter member;
	int status = 0;

	if (!cpus)
		return -1;
	call_sender_begin(&reader.sender, sink, 0);
	json_object_object_foreachC(cpus, member)
	{
		status = status ?: send_cpu(&reader, member.key, member.val);
	}
	call_sender_end(&reader.sender);
	json_object_put(cpus);
	return status;
}
