#include "import/calls/profile_json.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "import/calls/call_sender.h"
#include "text/json_document.h"

#define OPENING "{\""

struct entry {
	char *key;
	struct event event;
};

/* All is read before anything is sent, so that a file which is refused prints nothing. */
struct profile_reader {
	ARRAY(struct entry) entries;
	const char *name;
	struct remarks *remarks;
};

static const char *scan_cpu_key(const char *text, uint64_t *cpu)
{
	text = scan_number(scan_literal(text, "cpu") ?: text, cpu);
	return text && *cpu <= IMPORTED_CPU_MAX ? text : NULL;
}

bool profile_json_recognise(struct input *input)
{
	bool after_text;
	AUTO_FREE char *start = json_document_start(input, OPENING, &after_text);
	uint64_t cpu;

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

static int take_entry(void *context, const char *const keys[], json_object *figures,
		      struct error *error UNUSED)
{
	struct profile_reader *reader = context;
	uint64_t cpu = 0;
	const char *end = scan_cpu_key(keys[0], &cpu);
	struct event event = { .type = EVENT_FUNCTION_PROFILE, .cpu = cpu };

	if (!end || *end || !keys[1])
		leave_out(reader, keys[0], "it is not a CPU's number with an object of functions");
	else if (!parse_entry(figures, &event.function_profile))
		leave_out(reader, keys[1], "its hits and time must be numbers, and not negative");
	else
		ARRAY_PUSH(&reader->entries, (struct entry){ xstrdup(keys[1]), event });
	return 0;
}

static int send_entry(struct call_sender *sender, struct entry *entry, struct error *error)
{
	struct function_name name;
	const char *end = scan_function_name(entry->key, &name);

	if (!end || *end)
		name = (struct function_name){ .name = { entry->key,
							 strnlen(entry->key, FUNCTION_NAME_MAX) } };

	const struct sent_function *function = call_sender_function(sender, &name, false, error);

	if (!function)
		return -1;
	entry->event.function_profile.function = function->id;
	call_sender_send(sender, &entry->event);
	return 0;
}

static int send_entries(const struct profile_reader *reader, const struct event_sink *sink,
			struct error *error)
{
	struct call_sender sender = { 0 };
	int status = 0;

	call_sender_begin(&sender, sink, 0);
	ARRAY_FOR_EACH(entry, &reader->entries)
		status = status ?: send_entry(&sender, entry, error);
	call_sender_end(&sender);
	return status ? error_set(error, "%s: %s", reader->name, error->message) : 0;
}

int profile_json_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
		      struct error *error)
{
	struct profile_reader reader = { .name = input->name, .remarks = remarks };
	enum json_ending ending = json_document_read(
		input, &(struct json_reader){ OPENING, 2, take_entry, &reader }, error);
	bool usable = ending != JSON_FAILED && (ending != JSON_CUT_OFF || reader.entries.count);

	if (usable && ending)
		remarks_add(remarks, "%s; showing what it has in full up to there", error->message);

	int status = usable ? send_entries(&reader, sink, error) : -1;

	ARRAY_FOR_EACH(entry, &reader.entries)
		free(entry->key);
	ARRAY_FREE(&reader.entries);
	return status;
}
