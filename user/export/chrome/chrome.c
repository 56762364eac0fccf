/*
 * The Trace Event Format of Perfetto and chrome://tracing, written as the trace goes: counters from
 * the summaries and the timeline, and slices from the rows of the events view.
 */
#include <inttypes.h>

#include "base/id_map.h"
#include "base/row.h"
#include "export/chrome/nesting.h"
#include "format/format.h"
#include "format/json.h"
#include "view/common/tables.h"

/* Stands for what belongs to no one process. No real pid is this high. */
#define ALL_PID (1U << 22)

struct chrome_state {
	FILE *out;
	bool started;
	uint64_t requests;
	struct id_map threads; /* struct nesting, by tid */
	struct id_map counted; /* the pids whose counters have yet to return to 0 */
	struct id_map names;   /* for each pid, a hash of the name that it was last given */
};

struct counter {
	const char *name, *key;
};

static const struct counter size_counters[] = {
	{ "resident bytes", "rss_bytes" },
	{ "virtual bytes", "vm_bytes" },
	{ "VMAs", "vmas" },
	{ 0 },
};

static const struct counter rate_counters[] = {
	{ "minor faults/s", "minor_faults_per_second" },
	{ "major faults/s", "major_faults_per_second" },
	{ "disk bytes/s", "block_bytes_per_second" },
	{ "file bytes/s", "file_bytes_per_second" },
	{ "network bytes/s", "net_bytes_per_second" },
	{ 0 },
};

static const char *const argument_keys[] = { "address", "bytes",  "latency_ns", "queue_ns", "disk",
					     "error",   "detail", "name",       "frames" };

struct place {
	uint32_t pid, tid;
	uint64_t time_ns;
};

static void print_microseconds(FILE *out, const char *key, uint64_t ns)
{
	fprintf(out, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / NS_PER_US, ns % NS_PER_US);
}

/* Leaves the object open. */
static void begin_event(struct chrome_state *state, char phase, const char *name,
			struct place place)
{
	fprintf(state->out, ",\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u", phase, place.pid, place.tid);
	print_microseconds(state->out, "ts", place.time_ns);
	fputs(",\"name\":", state->out);
	json_print_string(state->out, name);
}

static void print_name(struct chrome_state *state, const char *kind, struct place place,
		       const char *name)
{
	place.time_ns = 0;
	begin_event(state, 'M', kind, place);
	fputs(",\"args\":{\"name\":", state->out);
	json_print_string(state->out, name);
	fputs("}}", state->out);
}

/* Also names the row's process, if that is news. */
static struct place place_of(struct chrome_state *state, struct row row, uint64_t time_ns)
{
	uint32_t pid = row_number(row, "pid") ?: ALL_PID;
	uint32_t tid = row.table->schema == &events_table ? row_number(row, "tid") : 0;
	struct place place = { pid, tid ?: pid, time_ns };
	const char *comm = row_text(row, "comm");
	void *hash = (void *)(uintptr_t)(hash_text(comm) | 1);

	if (pid != ALL_PID && *comm && id_map_put(&state->names, pid, hash) != hash)
		print_name(state, "process_name", place, comm);
	return place;
}

static void print_counters(struct chrome_state *state, const struct counter *counters,
			   struct row row, struct place place)
{
	for (const struct counter *counter = counters; counter->name; counter++) {
		if (!row_knows(row, counter->key))
			continue;
		begin_event(state, 'C', counter->name, place);
		fprintf(state->out, ",\"args\":{\"value\":%" PRIu64 "}}",
			row_number(row, counter->key));
	}
}

static void print_zeros(struct chrome_state *state, const struct counter *counters,
			struct place place)
{
	for (const struct counter *counter = counters; counter->name; counter++) {
		begin_event(state, 'C', counter->name, place);
		fputs(",\"args\":{\"value\":0}}", state->out);
	}
}

/* A counter holds from its time on, so a rate stands at the start of its interval. */
static void print_summary(struct chrome_state *state, struct row row,
			  const struct occasion *occasion)
{
	struct place place = place_of(state, row, occasion->time_ns);

	bool exited = row_number(row, "exited");

	if (place.pid == ALL_PID)
		return;
	if (exited && id_map_remove(&state->counted, place.pid)) {
		struct place end = { place.pid, place.tid, row_number(row, "exit_ns") };

		print_zeros(state, size_counters, end);
		print_zeros(state, rate_counters, end);
	} else if (exited) {
		return;
	} else {
		id_map_put(&state->counted, place.pid, state);
		print_counters(state, size_counters, row, place);
	}
	place.time_ns -= MIN(place.time_ns, occasion->interval_ns);
	if (!occasion->final)
		print_counters(state, rate_counters, row, place);
}

/* Closes the event, with the row's category and details. */
static void end_activity(struct chrome_state *state, struct row row)
{
	const char *before = "";

	fputs(",\"cat\":", state->out);
	json_print_string(state->out, row_text(row, "kind"));
	fputs(",\"args\":{", state->out);
	for (size_t i = 0; i < ARRAY_SIZE(argument_keys); i++) {
		struct cell cell = row_cell(row, argument_keys[i]);

		if (cell.kind == CELL_NULL || (cell.kind == CELL_LIST && !cell.list_length))
			continue;
		fprintf(state->out, "%s\"%s\":", before, argument_keys[i]);
		json_print_cell(state->out,
				strcmp(argument_keys[i], "address") ? COLUMN_COUNT : COLUMN_ADDRESS,
				&cell);
		before = ",";
	}
	fputs("}}", state->out);
}

/* Requests overlap, and outlast the calls that made them, so they are on tracks of their own. */
static void print_request(struct chrome_state *state, struct row row, struct place place,
			  struct span span)
{
	const char *name = row_text(row, "detail");

	state->requests++;
	place.time_ns = span.start_ns;
	begin_event(state, 'b', name, place);
	fprintf(state->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", state->requests);
	end_activity(state, row);
	place.time_ns = span.end_ns;
	begin_event(state, 'e', name, place);
	fprintf(state->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"},\"cat\":\"block\"}",
		state->requests);
}

static void print_slice(struct chrome_state *state, struct row row, struct place place,
			struct span span)
{
	struct nesting *nesting = id_map_get(&state->threads, place.tid);

	if (!nesting) {
		nesting = NEW(struct nesting);
		id_map_put(&state->threads, place.tid, nesting);
	}
	span = nesting_place(nesting, span);
	place.time_ns = span.start_ns;
	begin_event(state, 'X', row_text(row, "event"), place);
	print_microseconds(state->out, "dur", span.end_ns - span.start_ns);
	end_activity(state, row);
}

static void free_nesting(void *nesting)
{
	if (nesting)
		ARRAY_FREE(&((struct nesting *)nesting)->outermost);
	free(nesting);
}

static void print_instant(struct chrome_state *state, struct row row, struct place place)
{
	if (row_says(row, "event", "thread")) {
		print_name(state, "thread_name", place, row_text(row, "detail"));
		return;
	}
	if (row_says(row, "event", "exit") || row_says(row, "event", "thread_exit"))
		free_nesting(id_map_remove(&state->threads, place.tid));
	begin_event(state, 'i', row_text(row, "event"), place);
	fputs(",\"s\":\"t\"", state->out);
	end_activity(state, row);
}

/* Minor faults that were not timed would be most of the file, and the counters have them. */
static bool is_too_common(struct row row)
{
	return row_says(row, "kind", "pages") ||
	       (row_says(row, "kind", "fault") && !event_row_is_major_fault(row));
}

static void print_activity(struct chrome_state *state, struct row row)
{
	uint64_t latency_ns = row_number(row, "latency_ns");

	if (!latency_ns && is_too_common(row))
		return;

	struct place place = place_of(state, row, row_number(row, "time_ns"));
	struct span span = { place.time_ns - MIN(place.time_ns, latency_ns), place.time_ns };

	if (row_says(row, "kind", "block"))
		print_request(state, row, place, span);
	else if (latency_ns)
		print_slice(state, row, place, span);
	else
		print_instant(state, row, place);
}

/* They tell of losses, so they are marks across all tracks. */
static void print_notes(struct chrome_state *state, const struct table *table, uint64_t time_ns)
{
	ARRAY_FOR_EACH(note, &table->notes) {
		begin_event(state, 'i', *note, (struct place){ ALL_PID, ALL_PID, time_ns });
		fputs(",\"s\":\"g\",\"cat\":\"health\"}", state->out);
	}
}

static void begin_document(struct chrome_state *state, const struct table *meta)
{
	state->started = true;
	fputs("{\"displayTimeUnit\":\"ns\",", state->out);
	if (meta && table_row_count(meta)) {
		fputs("\"otherData\":", state->out);
		json_print_row(state->out, meta->schema, table_row(meta, 0));
		fputs(",", state->out);
	}
	fprintf(state->out,
		"\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"ts\":0,"
		"\"name\":\"process_name\",\"args\":{\"name\":\"All targets\"}}",
		ALL_PID, ALL_PID);
}

static void print_chrome(void *memory, const struct print_options *options,
			 const struct report *report, const struct occasion *occasion)
{
	struct chrome_state *state = memory;
	const struct table *events = report_table(report, &events_table);
	const struct table *health = report_table(report, &health_table);

	state->out = options->out;
	if (!state->started)
		begin_document(state, report_table(report, &meta_table));
	TABLE_FOR_EACH_ROW(row, events)
		print_activity(state, row);
	TABLE_FOR_EACH_ROW(row, report_table(report, &summary_table))
		print_summary(state, row, occasion);
	TABLE_FOR_EACH_ROW(row, occasion->final ? report_table(report, &series_table) : NULL)
		print_counters(state, size_counters, row,
			       (struct place){ ALL_PID, ALL_PID, row_number(row, "time_ns") });
	if (events)
		print_notes(state, events, occasion->time_ns);
	if (health)
		print_notes(state, health, occasion->time_ns);
}

static int finish_chrome(void *memory, const struct print_options *options, struct error *error)
{
	(void)memory, (void)error;
	fputs("\n]}\n", options->out);
	return 0;
}

static void clear_chrome(void *memory)
{
	struct chrome_state *state = memory;

	id_map_clear(&state->threads, free_nesting);
	id_map_clear(&state->counted, NULL);
	id_map_clear(&state->names, NULL);
}

const struct format chrome_format = {
	.name = "chrome",
	.content = CONTENT_TIMES,
	.state_size = sizeof(struct chrome_state),
	.default_views = (const char *const[]){ "events", "summary", "timeline", NULL },
	.each_interval = true,
	.print = print_chrome,
	.finish = finish_chrome,
	.clear = clear_chrome,
};
