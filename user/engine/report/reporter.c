#include "engine/report/reporter.h"

#include <unistd.h>

#include "base/units.h"
#include "engine/common/drill_down.h"
#include "engine/report/view_plan.h"
#include "model/parts.h"
#include "output/message.h"
#include "output/printer.h"

#define BATCH_ROWS 1000

/* A streaming view, and the rows of it that are not printed yet. */
struct stream {
	const struct view *view;
	bool final;
	struct report batch;
	struct table *table;
};

struct reporter {
	const struct options *options;
	struct printer printer;
	struct view_plan plan;

	struct model *model;
	struct model *interval_model; /* with --delta: the same, but reset each interval */
	ARRAY(struct stream) streams;
	ARRAY(struct watcher) watchers;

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

struct reporter *reporter_create(const struct options *options, struct model *model, FILE *out,
				 const char *default_views)
{
	struct reporter *reporter = NEW(struct reporter);

	reporter->options = options;
	reporter->model = model;
	printer_init(&reporter->printer, options->format, options_for_printing(options), out);
	if (out)
		view_plan_init(&reporter->plan, options, default_views);
	if (reporter->plan.needs_history)
		model_keep_history(reporter->model);
	ARRAY_FOR_EACH(planned, &reporter->plan.streams) {
		struct stream stream = { .view = planned->view, .final = planned->final };

		begin_batch(&stream);
		ARRAY_PUSH(&reporter->streams, stream);
	}
	if (options->delta && reporter->plan.live.views.count)
		reporter->interval_model = options_create_model(options);
	return reporter;
}

void reporter_destroy(struct reporter *reporter)
{
	ARRAY_FOR_EACH(stream, &reporter->streams)
		report_clear(&stream->batch);
	ARRAY_FREE(&reporter->streams);
	ARRAY_FREE(&reporter->watchers);
	view_plan_deinit(&reporter->plan);
	model_destroy(reporter->interval_model);
	printer_deinit(&reporter->printer);
	free(reporter);
}

void reporter_redirect(struct reporter *reporter, FILE *out)
{
	reporter->printer.options.out = out;
}

void reporter_add_watcher(struct reporter *reporter, struct watcher watcher)
{
	ARRAY_PUSH(&reporter->watchers, watcher);
}

void reporter_mind_progress(struct reporter *reporter, struct progress *progress)
{
	if (reporter->printer.options.out && isatty(fileno(reporter->printer.options.out)))
		reporter->printer.progress = progress;
}

static void print_report(struct reporter *reporter, const struct report *report,
			 const struct occasion *occasion)
{
	printer_print(&reporter->printer, report, occasion);
	/* The first line of output tells a script that vmbpf has attached, so it waits for that. */
	if (model_trace(reporter->model)->ready || occasion->final)
		printer_flush(&reporter->printer);
}

static struct view_context context_at(const struct reporter *reporter, uint64_t time_ns, bool final)
{
	return (struct view_context){ .model = reporter->model,
				      .filter = &reporter->options->filter,
				      .time_ns = time_ns,
				      .final = final,
				      .drill_down = snapshot_drill_down(reporter->options),
				      .tlb_entries = reporter->options->tlb_entries,
				      .no_cmdline = reporter->options->no_cmdline,
				      .audience = reporter->options->format->audience };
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

static void handle_start(struct reporter *reporter, const struct start_event *start)
{
	const struct optional_time *asked = &reporter->options->interval;
	const struct view *meta = &meta_view;

	reporter->interval_ns = asked->given ? asked->ns : start->interval_ns;
	if (start->tick_ns)
		reporter->ticks_per_interval = reporter->interval_ns / start->tick_ns;
	reporter->joins_late = start->continued;
	if (start->sources & SOURCE_CALLS)
		view_plan_suggest(&reporter->plan, "calls");
	if (start->sources & SOURCE_HEAP)
		view_plan_suggest(&reporter->plan, "heap");
	if (start->period_ns)
		view_plan_suggest(&reporter->plan, "heat");
	reporter->printer.options.recurs = reporter->ticks_per_interval &&
					   reporter->plan.live.views.count &&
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
		print_views(reporter, reporter->plan.live.views.items,
			    reporter->plan.live.views.count,
			    &(struct occasion){ .time_ns = event->time_ns,
						.interval_ns = reporter->interval_ns });
	show_watchers(reporter, event->time_ns, false);
	model_begin_interval(reporter->model);
	if (reporter->interval_model) {
		model_reset_activity(reporter->interval_model, event->time_ns);
		model_begin_interval(reporter->interval_model);
	}
}

void reporter_preview(struct reporter *reporter, const struct event *event)
{
	if (reporter->streams.count && !reporter->held)
		feed_streams(reporter, event);
}

bool reporter_review(struct reporter *reporter, const struct event *event)
{
	if (reporter->interval_model)
		model_apply(reporter->interval_model, event);
	if (event->type == EVENT_READY)
		show_watchers(reporter, event->time_ns, false);
	if (event->type == EVENT_START)
		handle_start(reporter, &event->start);
	else if (event->type == EVENT_READY)
		printer_flush(&reporter->printer);
	else if (event->type == EVENT_SNAPSHOT && event->snapshot.scope != SNAPSHOT_IMPORTED)
		view_plan_add_snapshot(&reporter->plan, !model_trace(reporter->model)->ready);
	else if (event->type == EVENT_TICK)
		handle_tick(reporter, event);
	return !reporter->printer.write_error;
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

static void mention_loss(const struct reporter *reporter)
{
	uint64_t lost = damage_lost(&model_trace(reporter->model)->damage);
	uint64_t kills = model_processes(reporter->model)->oom_kills;

	if (kills && reporter->printer.options.out && reporter->options->format->omits_health)
		message("the OOM killer ended %s target%s; see --view oom", units_count(kills).text,
			kills == 1 ? "" : "s");
	if (lost && reporter->printer.options.out && reporter->options->format->omits_health)
		message("the trace lost %s event%s; the text and JSON reports say which",
			units_count(lost).text, lost == 1 ? "" : "s");
}

bool reporter_gave_up(const struct reporter *reporter)
{
	return reporter->printer.gave_up;
}

int reporter_finish(struct reporter *reporter, uint64_t time_ns)
{
	if (model_processes(reporter->model)->oom_kills)
		view_plan_suggest(&reporter->plan, "oom");
	show_watchers(reporter, time_ns, true);
	/* Even an empty batch, so that a script finds every table that it asked for. */
	ARRAY_FOR_EACH(stream, &reporter->streams)
		if (stream->final || has_news(stream))
			print_batch(reporter, stream, time_ns);
	print_views(reporter, reporter->plan.final.views.items, reporter->plan.final.views.count,
		    &(struct occasion){ .time_ns = time_ns, .final = true });
	printer_finish(&reporter->printer);
	mention_loss(reporter);
	return reporter->printer.write_error;
}

bool reporter_fails_strict(const struct reporter *reporter)
{
	uint64_t lost = damage_lost(&model_trace(reporter->model)->damage);

	if (!reporter->options->strict || !lost)
		return false;
	message("--strict: %s event%s lost", units_count(lost).text, lost == 1 ? " was" : "s were");
	return true;
}

struct judgement reporter_judge(const struct reporter *reporter, uint64_t time_ns, bool cut_off)
{
	struct view_context end = context_at(reporter, time_ns, true);

	return budget_judge_alone(&reporter->options->thresholds, &end, cut_off);
}
