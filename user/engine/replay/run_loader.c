#include "engine/replay/run_loader.h"

#include <string.h>

#include "diff/measure.h"
#include "engine/replay/readers.h"
#include "engine/replay/window.h"
#include "model/parts.h"

static const enum metric peak_metrics[PEAKS] = {
	[PEAK_VM] = METRIC_PEAK_VM, [PEAK_VMAS] = METRIC_PEAK_VMAS, [PEAK_RSS] = METRIC_PEAK_RSS
};

struct loader {
	struct run *run;
	const struct options *options;
	struct kallsyms *kallsyms;
	struct input input;
	const struct reader *reader;
	struct error *error;

	struct model *model; /* of the pass under way */
	struct window window;
	bool failed;
	struct peak_record peaks[PEAKS];
	unsigned peaks_ahead; /* a bit for each that the pass is to stop at */
};

static struct view_context context_of(const struct loader *loader, bool final)
{
	return (struct view_context){ .model = loader->model,
				      .filter = &loader->options->filter,
				      .time_ns = loader->window.time_ns,
				      .final = final,
				      .audience = AUDIENCE_PROGRAMS,
				      .drill_down.detail = DETAIL_FILES };
}

/* A report of an interval that has just begun leaves out the processes that have exited. */
static bool take_peaks(struct loader *loader)
{
	unsigned before = loader->peaks_ahead;

	for (enum peak peak = 0; loader->window.open && peak < PEAKS; peak++) {
		if (!(before & 1U << peak) || loader->window.events < loader->peaks[peak].events)
			continue;

		struct view_context context = context_of(loader, false);

		model_begin_interval(loader->model);
		run_take_peak(loader->run, &context, peak_metrics[peak]);
		loader->peaks_ahead &= ~(1U << peak);
	}
	return !before || loader->peaks_ahead;
}

/*
 * The model's own peaks of size and VMAs leave out libraries and guards, which final_vm includes.
 */
static void watch_peaks(struct loader *loader)
{
	const struct sizes *sizes = &model_processes(loader->model)->commons.usage.all;
	const uint64_t now[PEAKS] = { [PEAK_VM] = sizes->vm_bytes,
				      [PEAK_VMAS] = sizes->vmas,
				      [PEAK_RSS] = sizes->rss_bytes };

	for (enum peak peak = 0; loader->window.open && peak < PEAKS; peak++)
		if (now[peak] > loader->peaks[peak].value)
			loader->peaks[peak] =
				(struct peak_record){ now[peak], loader->window.time_ns,
						      loader->window.events };
}

static bool accept_event(void *context, const struct event *event)
{
	struct loader *loader = context;
	struct event resolved;

	if (event->type == EVENT_START &&
	    window_place_times(&loader->window, &event->start, loader->error)) {
		loader->failed = true;
		return false;
	}
	if (window_opens(&loader->window, event)) {
		model_reset_activity(loader->model, loader->window.from.time_ns);
		watch_peaks(loader);
	}
	if (!take_peaks(loader) || !window_admits(&loader->window, event))
		return false;
	model_apply(loader->model, kallsyms_resolve(loader->kallsyms, event, &resolved));
	watch_peaks(loader);
	return true;
}

static int make_pass(struct loader *loader, struct remarks *remarks)
{
	const struct options *options = loader->options;
	const struct event_sink sink = { accept_event, loader };
	const struct input *input = &loader->input;

	model_destroy(loader->model);
	loader->model = options_create_model(options);
	window_init(&loader->window, options);
	if (loader->reader->read(&loader->input, &sink, remarks, loader->error))
		return -1;
	if (loader->failed)
		return error_set(loader->error, "%s: %s", input->name, loader->error->message);
	if (input->read_error)
		return error_set(loader->error, "cannot read all of %s: %s", input->name,
				 strerror(input->read_error));
	if (!loader->window.open)
		return error_set(loader->error, "%s ends at %s, before --from", input->name,
				 units_duration(loader->window.time_ns).text);
	return 0;
}

static int load(struct loader *loader, struct remarks *remarks)
{
	struct remarks repeated = { 0 };

	loader->reader = readers_choose(&loader->input, loader->error);
	if (!loader->reader || make_pass(loader, remarks))
		return -1;

	struct view_context context = context_of(loader, true);
	const struct trace_info *trace = model_trace(loader->model);

	loader->run->cut_off = trace->start.tick_ns && !trace->ended && !loader->window.closed;
	loader->run->damaged = remarks->damaged;
	run_take_final(loader->run, &context);
	if (!loader->run->figures[METRIC_PEAK_RSS].known)
		return 0;
	loader->peaks_ahead = (1U << PEAKS) - 1;
	input_rewind(&loader->input);
	if (make_pass(loader, &repeated))
		return -1;
	take_peaks(loader);
	return 0;
}

int run_load(struct run *run, const char *path, const struct options *options,
	     struct kallsyms *kallsyms, struct remarks *remarks, struct error *error)
{
	struct loader loader = {
		.run = run, .options = options, .kallsyms = kallsyms, .error = error
	};

	if (input_open(&loader.input, path, true, error))
		return -1;
	run->name = loader.input.name;

	int status = load(&loader, remarks);

	model_destroy(loader.model);
	input_close(&loader.input);
	return status;
}
