#include "engine/commands/compare.h"

#include <string.h>

#include "diff/diff.h"
#include "engine/commands/replay.h"
#include "engine/common/budget.h"
#include "engine/replay/run_loader.h"
#include "output/message.h"
#include "output/output.h"
#include "output/printer.h"

struct job {
	const struct options *options;
	struct kallsyms kallsyms;
	struct output report;
	bool crossed;
	bool incomplete; /* the report stands, but a file was damaged or a condition is undecided */
	struct error error;
};

/* NULL past the last. */
static const char *file_at(const struct options *options, size_t index)
{
	return index < options->files.count ? options->files.items[index] : NULL;
}

static int load(struct job *job, struct run *run, const char *path)
{
	struct remarks remarks = { 0 };

	if (run_load(run, path, job->options, &job->kallsyms, &remarks, &job->error))
		return -1;
	message_remarks(&remarks);
	job->incomplete |= remarks.damaged;
	if (!job->options->strict || (!run->lost_events && !run->cut_off))
		return 0;
	if (run->lost_events)
		message("--strict: %s lost %s events", run->name,
			units_count(run->lost_events).text);
	job->crossed = true;
	return 0;
}

static void judge(struct job *job, const struct run *old, const struct run *new)
{
	const struct run *incomplete = !run_is_complete(new, old)   ? new
				       : !run_is_complete(old, new) ? old
								    : NULL;
	struct judgement judgement = { 0 };

	budget_judge(&job->options->thresholds, old, new, &judgement);
	if (incomplete && job->options->strict && !incomplete->cut_off)
		message("--strict: %s %s", incomplete->name, run_ending(incomplete).text);
	job->crossed |= judgement.crossed || (incomplete && job->options->strict);
	job->incomplete |= judgement.undecided;
}

static int compare(struct job *job, struct diff *diff, const struct run *old, const char *path)
{
	struct run new = { 0 };
	int status = load(job, &new, path);

	if (!status && !diff_add(diff, &new))
		status = error_set(&job->error,
				   "%s and %s have no figure in common; give files of one kind",
				   old->name, new.name);
	if (!status)
		judge(job, old, &new);
	run_clear(&new);
	return status;
}

/* Returns the errno of a failed write, or 0. */
static int print(struct job *job, const struct diff *diff)
{
	struct printer printer;

	printer_init(&printer, job->options->format, options_for_printing(job->options),
		     job->report.stream);
	printer_print(&printer, diff_report(diff), &(struct occasion){ .final = true });
	printer_finish(&printer);
	printer_deinit(&printer);
	job->incomplete |= printer.gave_up;
	return printer.write_error;
}

static int open_report(struct job *job)
{
	const char *path = job->options->report_path;
	const char *file;

	if (output_open(&job->report, path ? path : "-", OUTPUT_REPORT, &job->error))
		return -1;
	for (size_t i = 0; S_ISREG(job->report.status.st_mode) && (file = file_at(job->options, i));
	     i++) {
		struct stat status;

		if (!stat(file, &status) && status.st_dev == job->report.status.st_dev &&
		    status.st_ino == job->report.status.st_ino)
			return error_set(&job->error,
					 "the report would overwrite %s; choose another name",
					 file);
	}
	return 0;
}

static int compare_files(const struct options *options)
{
	struct job job = { .options = options };
	struct run old = { 0 };
	struct diff *diff = diff_create(&old, &options->thresholds);
	bool failed = kallsyms_load(&job.kallsyms, options->kallsyms_path, &job.error) ||
		      open_report(&job) || load(&job, &old, file_at(options, 0));

	for (size_t i = 1; !failed && file_at(options, i); i++)
		failed = compare(&job, diff, &old, file_at(options, i));
	failed = failed || output_begin(&job.report, &job.error);
	failed |= output_close(&job.report, failed ? 0 : print(&job, diff), &job.error) != 0;
	diff_destroy(diff);
	run_clear(&old);
	kallsyms_clear(&job.kallsyms);
	if (failed)
		message("%s", job.error.message);
	if (job.crossed && !failed)
		return STATUS_CHECK_FAILED;
	return failed || job.incomplete ? STATUS_FAILED : STATUS_FINE;
}

/* One file has no baseline, so it is only held against the budget. */
int compare_run(const struct options *options)
{
	return options->files.count == 1 ? replay_run(options) : compare_files(options);
}
