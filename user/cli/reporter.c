#include "cli/reporter.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "cli/message.h"
#include "cli/snapshot.h"
#include "model/parts.h"

#define TRACE_VIEWS "summary growth maps pages io"
#define LIVE_VIEWS "summary"
#define BATCH_ROWS 1000
#define MOST_SLOWEST 10000

/* A streaming view, and the rows of it that are not printed yet. */
struct stream {
	const struct view *view;
	bool final;
	struct report batch;
	struct table *table;
};

struct reporter {
	const struct options *options;
	struct print_options print;
	void *format_state;
	int write_error;
	bool gave_up;

	struct model *model;
	struct model *interval_model; /* with --delta: the same, but reset each interval */
	struct view_list final_views, live_views; /* without the streaming ones */
	ARRAY(struct stream) streams;
	ARRAY(struct watcher) watchers;
	struct progress *progress; /* a bar on the same terminal as the report, or NULL */

	bool held;
	uint64_t interval_ns;
	uint64_t ticks_per_interval; /* 0 if there are no intervals */
	uint64_t intervals_ended;
	bool joins_late; /* so the first tick says how many have */
};

static void begin_batch(struct stream *stream)
{
	report_clear(&stream->batch);
	stream->batch.view = stream->view->name;
	stream->table = report_add_table(&stream->batch, stream->view->stream_schema);
}

static void add_view(struct reporter *reporter, struct view_list *list, const struct view *view)
{
	struct stream stream = { .view = view, .final = list == &reporter->final_views };

	if (view->needs_history)
		model_keep_history(reporter->model);
	if (view->render) {
		ARRAY_PUSH(&list->views, view);
		return;
	}
	ARRAY_FOR_EACH(known, &reporter->streams)
		if (known->view == view)
			return;
	begin_batch(&stream);
	ARRAY_PUSH(&reporter->streams, stream);
}

static void choose_views(struct reporter *reporter, struct view_list *list,
			 const struct view_list *asked, const char *defaults)
{
	AUTO_FREE char *names = xstrdup(asked->given ? "" : defaults);
	char *rest = names;

	ARRAY_FOR_EACH(view, &asked->views)
		add_view(reporter, list, *view);
	while (rest) {
		const struct view *view = view_find(strsep(&rest, " "));

		if (view)
			add_view(reporter, list, view);
	}
}

static void choose_final_views(struct reporter *reporter, const char *defaults)
{
	const struct options *options = reporter->options;
	const char *const *names = options->format->default_views;

	if (options->final_views.given || defaults || !names)
		choose_views(reporter, &reporter->final_views, &options->final_views,
			     defaults ? defaults : TRACE_VIEWS);
	else
		for (; *names; names++)
			choose_views(reporter, &reporter->final_views, &options->final_views,
				     *names);
}

static bool wants_colour(FILE *out)
{
	const char *refusal = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	return isatty(fileno(out)) && !(refusal && *refusal) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}

struct reporter *reporter_create(const struct options *options, FILE *out,
				 const char *default_views)
{
	const struct model_options model_options = { .count_all = options->count_all,
						     .filter = options->filter,
						     .calls = options->calls,
						     .slowest = MIN(options->top, MOST_SLOWEST) };
	struct reporter *reporter = NEW(struct reporter);

	reporter->options = options;
	reporter->model = model_create(&model_options);
	if (!out)
		return reporter;
	reporter->print = (struct print_options){ .out = out,
						  .top = options->top,
						  .colour = wants_colour(out),
						  .table = options->table,
						  .weight = options->weight };
	reporter->format_state = xcalloc(1, options->format->state_size);
	choose_final_views(reporter, default_views);
	ARRAY_PUSH(&reporter->final_views.views, &health_view);
	if (options->at.kind == MOMENT_NONE && options->format->each_interval)
		choose_views(reporter, &reporter->live_views, &options->live_views, LIVE_VIEWS);
	if (options->delta && reporter->live_views.views.count)
		reporter->interval_model = model_create(&model_options);
	return reporter;
}

void reporter_destroy(struct reporter *reporter)
{
	ARRAY_FOR_EACH(stream, &reporter->streams)
		report_clear(&stream->batch);
	ARRAY_FREE(&reporter->streams);
	ARRAY_FREE(&reporter->watchers);
	ARRAY_FREE(&reporter->final_views.views);
	ARRAY_FREE(&reporter->live_views.views);
	if (reporter->interval_model)
		model_destroy(reporter->interval_model);
	model_destroy(reporter->model);
	if (reporter->format_state && reporter->options->format->clear)
		reporter->options->format->clear(reporter->format_state);
	free(reporter->format_state);
	free(reporter);
}

const struct model *reporter_model(const struct reporter *reporter)
{
	return reporter->model;
}

void reporter_redirect(struct reporter *reporter, FILE *out)
{
	reporter->print.out = out;
}

void reporter_add_watcher(struct reporter *reporter, struct watcher watcher)
{
	ARRAY_PUSH(&reporter->watchers, watcher);
}

void reporter_mind_progress(struct reporter *reporter, struct progress *progress)
{
	if (reporter->print.out && isatty(fileno(reporter->print.out)))
		reporter->progress = progress;
}

static void flush_output(struct reporter *reporter)
{
	FILE *out = reporter->print.out;

	if (out && !reporter->write_error && (fflush(out) || ferror(out)))
		reporter->write_error = errno ? errno : EIO;
}

static void print_report(struct reporter *reporter, const struct report *report,
			 const struct occasion *occasion)
{
	if (!reporter->print.out || reporter->write_error)
		return;
	if (reporter->progress && report->tables.count)
		progress_erase(reporter->progress);
	reporter->options->format->print(reporter->format_state, &reporter->print, report,
					 occasion);
	/* The first line of output tells a script that vmbpf has attached, so it waits for that. */
	if (model_trace(reporter->model)->ready || occasion->final)
		flush_output(reporter);
}

static enum audience audience_of(const struct format *format)
{
	if (format == &text_format)
		return AUDIENCE_PEOPLE;
	return format == &json_format ? AUDIENCE_PROGRAMS : AUDIENCE_ANY;
}

static struct view_context context_at(const struct reporter *reporter, uint64_t time_ns, bool final)
{
	return (struct view_context){ .model = reporter->model,
				      .filter = &reporter->options->filter,
				      .time_ns = time_ns,
				      .final = final,
				      .drill_down = snapshot_drill_down(reporter->options),
				      .tlb_entries = reporter->options->tlb_entries,
				      .audience = audience_of(reporter->options->format) };
}

static void show_watchers(const struct reporter *reporter, uint64_t time_ns, bool final)
{
	struct view_context context = context_at(reporter, time_ns, final);

	if (!reporter->held)
		ARRAY_FOR_EACH(watcher, &reporter->watchers)
			watcher->look(watcher->context, &context);
}

static void print_views(struct reporter *reporter, const struct view *const *list, size_t count,
			const struct occasion *occasion)
{
	struct view_context context = context_at(reporter, occasion->time_ns, occasion->final);
	struct report report = { 0 };

	if (occasion->interval_ns && reporter->interval_model)
		context.model = reporter->interval_model;
	for (size_t i = 0; i < count; i++)
		view_render(list[i], &context, &report);
	print_report(reporter, &report, occasion);
	report_clear(&report);
}

static void print_batch(struct reporter *reporter, struct stream *stream, uint64_t time_ns)
{
	print_report(
		reporter, &stream->batch,
		&(struct occasion){ .time_ns = time_ns, .final = stream->final, .batch = true });
	begin_batch(stream);
}

static bool has_news(const struct stream *stream)
{
	return stream->table->cells.count || stream->table->notes.count;
}

static void feed_streams(struct reporter *reporter, const struct event *event)
{
	struct view_context context = context_at(reporter, event->time_ns, false);

	ARRAY_FOR_EACH(stream, &reporter->streams) {
		stream->view->stream(&context, event, stream->table);
		if (table_row_count(stream->table) + stream->table->notes.count >= BATCH_ROWS ||
		    (event->type == EVENT_TICK && has_news(stream)))
			print_batch(reporter, stream, event->time_ns);
	}
}

/* People get one line in place of the meta table. With no keys, it reaches no other format. */
static void print_greeting(struct reporter *reporter, const struct start_event *start)
{
	static const struct column columns[] = { { NULL, NULL, COLUMN_TEXT } };
	static const struct table_schema schema = { .name = "greeting", TABLE_COLUMNS(columns) };
	struct report report = { .view = meta_view.name };

	table_add_note(report_add_table(&report, &schema),
		       "vmbpf %s on Linux %s, %s, %u CPU%s, %s pages", start->version,
		       start->kernel, start->architecture, start->cpus, start->cpus == 1 ? "" : "s",
		       units_bytes(start->page_size).text);
	print_report(reporter, &report, &(struct occasion){ 0 });
	report_clear(&report);
}

/* Decided by the trace, not by its options, so that its replay prints the same. */
static void add_default_view(struct reporter *reporter, const char *name)
{
	const struct options *options = reporter->options;
	struct view_list *list = &reporter->final_views;
	const struct view *view = view_find(name);

	if (!view || !list->views.count || view_list_has(list, view) ||
	    options->final_views.given || options->format->default_views)
		return;
	list->views.items[list->views.count - 1] = view;
	ARRAY_PUSH(&list->views, &health_view);
}

/* A snapshot brings its own views: in place of a trace's if it stands alone, or else after them. */
static void handle_snapshot(struct reporter *reporter, const struct snapshot_event *snapshot)
{
	const struct options *options = reporter->options;
	struct view_list *list = &reporter->final_views;

	if (!list->views.count || options->final_views.given ||
	    snapshot->scope == SNAPSHOT_IMPORTED || view_list_has(list, view_find("sharing")))
		return;
	list->views.count = model_trace(reporter->model)->ready ? list->views.count - 1 : 0;
	choose_views(reporter, list, &options->final_views, snapshot_default_views(options));
	ARRAY_PUSH(&list->views, &health_view);
}

static void handle_start(struct reporter *reporter, const struct start_event *start)
{
	const struct optional_time *asked = &reporter->options->interval;
	const struct view *meta = &meta_view;

	reporter->interval_ns = asked->given ? asked->ns : start->interval_ns;
	if (start->tick_ns)
		reporter->ticks_per_interval = reporter->interval_ns / start->tick_ns;
	reporter->joins_late = start->continued;
	if (start->sources & SOURCE_CALLS)
		add_default_view(reporter, "calls");
	reporter->print.recurs = reporter->ticks_per_interval && reporter->live_views.views.count &&
				 !reporter->options->table_is_final;
	print_views(reporter, &meta, 1, &(struct occasion){ 0 });
	if (*start->version)
		print_greeting(reporter, start);
}

static void handle_tick(struct reporter *reporter, const struct event *event)
{
	if (reporter->joins_late && reporter->ticks_per_interval && event->tick.number)
		reporter->intervals_ended = (event->tick.number - 1) / reporter->ticks_per_interval;
	reporter->joins_late = false;
	if (!reporter->ticks_per_interval ||
	    event->tick.number / reporter->ticks_per_interval <= reporter->intervals_ended)
		return;
	reporter->intervals_ended = event->tick.number / reporter->ticks_per_interval;
	if (!reporter->held)
		print_views(reporter, reporter->live_views.views.items,
			    reporter->live_views.views.count,
			    &(struct occasion){ .time_ns = event->time_ns,
						.interval_ns = reporter->interval_ns });
	show_watchers(reporter, event->time_ns, false);
	model_begin_interval(reporter->model);
	if (reporter->interval_model) {
		model_reset_activity(reporter->interval_model, event->time_ns);
		model_begin_interval(reporter->interval_model);
	}
}

bool reporter_accept(struct reporter *reporter, const struct event *event)
{
	if (reporter->streams.count && !reporter->held)
		feed_streams(reporter, event);
	model_apply(reporter->model, event);
	if (reporter->interval_model)
		model_apply(reporter->interval_model, event);
	if (event->type == EVENT_READY)
		show_watchers(reporter, event->time_ns, false);
	if (event->type == EVENT_START)
		handle_start(reporter, &event->start);
	else if (event->type == EVENT_READY)
		flush_output(reporter);
	else if (event->type == EVENT_SNAPSHOT)
		handle_snapshot(reporter, &event->snapshot);
	else if (event->type == EVENT_TICK)
		handle_tick(reporter, event);
	return !reporter->write_error;
}

void reporter_hold(struct reporter *reporter)
{
	reporter->held = true;
}

void reporter_start_counting(struct reporter *reporter, uint64_t time_ns)
{
	reporter->held = false;
	model_reset_activity(reporter->model, time_ns);
	if (reporter->interval_model)
		model_reset_activity(reporter->interval_model, time_ns);
}

static void finish_document(struct reporter *reporter)
{
	const struct format *format = reporter->options->format;
	struct error error;

	if (!format->finish || !reporter->print.out || reporter->write_error)
		return;
	reporter->gave_up = format->finish(reporter->format_state, &reporter->print, &error);
	if (reporter->gave_up)
		message("%s", error.message);
	flush_output(reporter);
}

static void mention_loss(const struct reporter *reporter)
{
	uint64_t lost = damage_lost(&model_trace(reporter->model)->damage);

	if (lost && reporter->print.out && reporter->options->format->omits_health)
		message("the trace lost %s event%s; the text and JSON reports say which",
			units_count(lost).text, lost == 1 ? "" : "s");
}

bool reporter_gave_up(const struct reporter *reporter)
{
	return reporter->gave_up;
}

int reporter_finish(struct reporter *reporter, uint64_t time_ns)
{
	if (model_processes(reporter->model)->oom_kills)
		add_default_view(reporter, "oom");
	show_watchers(reporter, time_ns, true);
	/* Even an empty batch, so that a script finds every table that it asked for. */
	ARRAY_FOR_EACH(stream, &reporter->streams)
		if (stream->final || has_news(stream))
			print_batch(reporter, stream, time_ns);
	print_views(reporter, reporter->final_views.views.items, reporter->final_views.views.count,
		    &(struct occasion){ .time_ns = time_ns, .final = true });
	finish_document(reporter);
	mention_loss(reporter);
	return reporter->write_error;
}

int reporter_finish_with(struct reporter *reporter, const struct report *report)
{
	print_report(reporter, report, &(struct occasion){ .final = true });
	finish_document(reporter);
	return reporter->write_error;
}

bool reporter_fails_strict(const struct reporter *reporter)
{
	uint64_t lost = damage_lost(&model_trace(reporter->model)->damage);

	if (!reporter->options->strict || !lost)
		return false;
	message("--strict: %s event%s lost", units_count(lost).text, lost == 1 ? " was" : "s were");
	return true;
}
