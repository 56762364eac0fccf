#include "engine/recorder/logbook.h"

#include <signal.h>

#include "base/cleanup.h"
#include "output/message.h"

static volatile sig_atomic_t log_requested;

static bool writes_several(const struct options *options)
{
	return options->recorder.rotate_bytes || recorder_is_flight(&options->recorder);
}

int logbook_check(const struct options *options, struct error *error)
{
	const struct recorder_options *recorder = &options->recorder;

	if (recorder->rotate_bytes && recorder_is_flight(recorder))
		return error_set(error,
				 "--rotate writes everything, and a flight recorder (--keep, "
				 "--keep-size, --dump-rss) only the end; choose one");
	if (writes_several(options) &&
	    (!options->log_path || output_is_inherited(options->log_path)))
		return error_set(error, "%s needs -o FILE, after which it names its files",
				 recorder->rotate_bytes ? "--rotate" : "a flight recorder");
	if (options->max_files && !writes_several(options))
		return error_set(error, "--max-files needs --rotate or --keep");
	if (recorder->rss_bytes && options->sources &&
	    !(options->sources & (SOURCE_MAPPINGS | SOURCE_FAULTS)))
		return error_set(error, "--dump-rss needs mappings among the --events");
	return 0;
}

static void request_log(int signal)
{
	(void)signal;
	log_requested = true;
}

int logbook_open(struct logbook *logbook, const struct options *options, struct error *error)
{
	const struct sigaction action = { .sa_handler = request_log, .sa_flags = SA_RESTART };

	*logbook = (struct logbook){ .options = options };
	sigaction(SIGUSR1, &action, NULL);
	if (!options->log_path)
		return 0;
	if (!writes_several(options))
		return output_open(&logbook->output, options->log_path, OUTPUT_LOG, error);
	return log_files_open(&logbook->files, options->log_path, options->max_files, error);
}

static void end_log(void *spool, const char *reason)
{
	spool_mark(spool, reason);
}

static int begin_several(struct logbook *logbook, const struct model *model, struct error *error)
{
	const struct options *options = logbook->options;
	const struct spool_target target = log_files_target(&logbook->files);

	if (outlet_start(&logbook->outlet, &target, options->log_path,
			 recorder_kept_bytes(&options->recorder), error))
		return -1;

	struct spool *spool = logbook->outlet.spool;

	logbook->recorder =
		recorder_create(&options->recorder, model,
				&(struct recorder_output){ spool_stream(spool), end_log, spool });
	return 0;
}

int logbook_begin(struct logbook *logbook, const struct model *model, struct error *error)
{
	if (logbook->files.stem)
		return begin_several(logbook, model, error);
	if (!logbook->output.stream)
		return 0;
	if (output_begin(&logbook->output, error) ||
	    outlet_start_on(&logbook->outlet, &logbook->output, NULL, error))
		return -1;
	logbook->writer = log_writer_create(spool_stream(logbook->outlet.spool));
	return 0;
}

bool logbook_add(struct logbook *logbook, const struct event *event)
{
	/* By a tick, all that came before the signal has been drained. */
	if (log_requested && (event->type == EVENT_TICK || event->type == EVENT_END)) {
		log_requested = false;
		if (logbook->recorder)
			recorder_trigger(logbook->recorder, "asked for by SIGUSR1");
		else
			message("SIGUSR1 asks a flight recorder for its log, and this trace has "
				"none; see --keep");
	}
	if (logbook->recorder) {
		recorder_add(logbook->recorder, event);
	} else if (logbook->writer && log_writer_add(logbook->writer, event)) {
		return false;
	}
	logbook->outlet.trace_ended = event->type == EVENT_END;
	return event->type != EVENT_TICK || outlet_watch(&logbook->outlet);
}

/* A flight recorder has named each file as it wrote it. */
static void tell_files(const struct logbook *logbook)
{
	const struct log_files *files = &logbook->files;
	size_t count = files->numbers.count - files->earlier;

	if (!count)
		message("nothing set off the flight recorder, so no log was written; kill -USR1 "
			"asks for one");
	if (!count || recorder_is_flight(&logbook->options->recorder))
		return;

	AUTO_FREE char *first = log_files_path(files, files->numbers.items[files->earlier]);
	AUTO_FREE char *last =
		log_files_path(files, files->numbers.items[files->numbers.count - 1]);

	message("the log is in %s%s%s", first, count > 1 ? " to " : "", count > 1 ? last : "");
}

static int close_several(struct logbook *logbook, struct error *error)
{
	int status = logbook->recorder ? recorder_destroy(logbook->recorder, error) : 0;
	int write_error = outlet_finish(&logbook->outlet);

	if (write_error) {
		AUTO_FREE char *path =
			log_files_path(&logbook->files, logbook->files.next_number - 1);

		status = output_explain(OUTPUT_LOG, path, write_error, error);
	} else if (logbook->recorder) {
		tell_files(logbook);
	}
	log_files_close(&logbook->files);
	return status;
}

int logbook_close(struct logbook *logbook, struct error *error)
{
	struct log_writer *writer = logbook->writer;
	int status = 0;

	if (logbook->files.stem)
		return close_several(logbook, error);
	if (writer) {
		log_writer_flush(writer);
		status = log_writer_check_complete(writer, error);
		log_writer_destroy(writer);
	}
	return output_close(&logbook->output, outlet_finish(&logbook->outlet), error) ?: status;
}
