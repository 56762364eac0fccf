#include "cli/commands.h"

#include <string.h>

#include "engine/commands/compare.h"
#include "engine/commands/doctor.h"
#include "engine/commands/replay.h"
#include "engine/commands/trace.h"
#include "engine/commands/watch.h"
#include "engine/recorder/logbook.h"
#include "output/message.h"

static int check_budget(const struct options *options, struct error *error)
{
	ARRAY_FOR_EACH(threshold, &options->thresholds.all)
		if (threshold->basis != BASIS_VALUE)
			return error_set(error,
					 "--fail-if '%s' needs a baseline; give a value, as in "
					 "'peak_rss>500M', "
					 "or run vmbpf diff OLD NEW",
					 threshold->text);
	return 0;
}

static int check_trace(struct command_line *line, struct error *error)
{
	const struct options *options = &line->options;
	int targets =
		!!options->launch + !!options->pids.ids.count + !!options->cgroup + options->all;
	bool has_heap = trace_sources(options) & SOURCE_HEAP;

	if (options->launch && !options->launch[0])
		return error_set(error, "a command must follow --");
	if (has_heap && (options->light || options->all))
		return error_set(error, "--heap slows every malloc; drop either that or %s",
				 options->all ? "--all" : "--light");
	if ((options->sources & SOURCE_CALLS || (options->functions.hold_everybody && !has_heap)) &&
	    !options->functions.patterns.count)
		return error_set(error, "say which functions to time, with --probe FUNCTION");
	if (options->functions.hold_everybody && options->all)
		return error_set(error, "--probe-wait would stop every new process on the machine; "
					"give -p, --cgroup or a command in place of --all");
	if (options->light && options->sources & SOURCE_FILES)
		return error_set(error,
				 "--events files needs the full mode; drop either that or --light");
	if (targets > 1)
		return error_set(error,
				 "-p, --cgroup, --all and -- COMMAND conflict; give one of them");
	if (!targets)
		return error_set(error,
				 "nothing to trace; give -p PID, --cgroup PATH or -- COMMAND");
	if (options->log_path && options->report_path &&
	    strcmp(options->log_path, options->report_path) == 0 &&
	    strcmp(options->log_path, "/dev/null") != 0)
		return error_set(error, "-o and --report name the same file; choose two");
	if (options->user && !options->launch)
		return error_set(error, "--user needs a command to run: -- COMMAND");
	if (options->tree && !options->pids.ids.count && !options->launch)
		return error_set(
			error, "--tree needs -p PID; --cgroup and --all take every process anyway");
	return check_budget(options, error) ?: logbook_check(options, error);
}

/* Where there is no command to launch, what follows "--" names files. */
static void take_launch_as_files(struct options *options)
{
	for (; options->launch && *options->launch; options->launch++)
		ARRAY_PUSH(&options->files, *options->launch);
	options->launch = NULL;
}

static void mention_capture_options(const struct command_line *line)
{
	struct error names = { "" };

	ARRAY_FOR_EACH(given, &line->given)
		if (((*given)->uses & (FOR_TOP | FOR_DIFF)) == FOR_TOP_LIVE &&
		    (*given)->field != offsetof(struct options, prom_path))
			error_set(&names, "%s --%s", names.message, (*given)->name);
	if (*names.message)
		message("replay shows all that was recorded, and ignores%s", names.message);
}

static int check_replay(struct command_line *line, struct error *error)
{
	struct options *options = &line->options;

	if (!options->files.count && options->launch && *options->launch)
		ARRAY_PUSH(&options->files, *options->launch);
	if (!options->files.count)
		return error_set(error, "replay needs a file, or - for standard input");
	if (options->files.count > 1)
		return error_set(error, "replay takes one file, and '%s' is a second",
				 options->files.items[1]);
	if (options->at.kind != MOMENT_NONE && options->to.kind != MOMENT_NONE)
		return error_set(error, "--at and --to conflict; give one of them");
	mention_capture_options(line);
	return check_budget(options, error);
}

static int check_diff(struct command_line *line, struct error *error)
{
	struct options *options = &line->options;
	size_t pipes = 0;

	take_launch_as_files(options);
	ARRAY_FOR_EACH(file, &options->files)
		pipes += strcmp(*file, "-") == 0;
	if (options->files.count == 1 && options->thresholds.all.count)
		return check_budget(options, error);
	if (options->files.count < 2)
		return error_set(error, "diff needs two files or more: vmbpf diff OLD NEW");
	if (pipes > 1)
		return error_set(error, "only one of the files can be standard input");
	if (options->at.kind == MOMENT_PEAK || options->from.kind == MOMENT_PEAK ||
	    options->to.kind == MOMENT_PEAK)
		return error_set(
			error, "diff compares the peaks anyway; give --at, --from and --to a time");
	if (options->format->content >= CONTENT_STACKS)
		return error_set(
			error,
			"--format %s has no place for a comparison; use text, json, csv or html",
			options->format->name);
	return 0;
}

static int check_top(struct command_line *line, struct error *error)
{
	const struct options *options = &line->options;
	bool live = !options->files.count;

	ARRAY_FOR_EACH(given, &line->given)
		if (!((*given)->uses & (live ? FOR_TOP_LIVE : FOR_TOP_FILE)))
			return error_set(error, "--%s does not apply to top on a %s; leave it out",
					 (*given)->name, live ? "live trace" : "file");
	if (options->interval.given && !options->interval.ns)
		return error_set(error, "top needs an interval; leave out -i 0");
	if (options->log_path && strcmp(options->log_path, "-") == 0)
		return error_set(error, "top draws on standard output; give -o a file");
	if (options->files.count > 1 || (!live && options->launch))
		return error_set(error, "top takes one file, or a target to trace");
	if (live && !line->given.count && !options->launch)
		return error_set(
			error, "nothing to trace; give a log, -p PID, --cgroup PATH or -- COMMAND");
	return live ? check_trace(line, error) : 0;
}

static int check_snapshot(struct command_line *line, struct error *error)
{
	struct options *options = &line->options;

	options->snapshot_only = true;
	if (options->launch)
		return error_set(error,
				 "snapshot launches no command; use vmbpf --snapshot -- COMMAND");
	if (options->files.count)
		return error_set(error,
				 "snapshot takes no '%s'; choose processes with -p, or read a file "
				 "with vmbpf replay",
				 options->files.items[0]);
	if (!!options->pids.ids.count + !!options->cgroup + options->all > 1)
		return error_set(error, "-p, --cgroup and --all conflict; give one of them");
	return check_budget(options, error);
}

static int check_doctor(struct command_line *line, struct error *error)
{
	const struct options *options = &line->options;

	if (options->files.count || options->launch)
		return error_set(error, "doctor takes no file or command");
	if (!options->format->each_interval)
		return error_set(error, "doctor has nothing for --format %s; try --json",
				 options->format->name);
	return 0;
}

const struct command commands[] = {
	{ NULL,
	  "  vmbpf [OPTION...] -p PID[,PID...]\n"
	  "  vmbpf [OPTION...] -- COMMAND [ARGUMENT...]\n"
	  "  vmbpf [OPTION...] --cgroup PATH | --all\n",
	  FOR_TRACE, check_trace, trace_run, NULL },
	{ "replay", "  vmbpf replay FILE [OPTION...]   a log, maps or ftrace file; - is stdin\n",
	  FOR_REPLAY, check_replay, replay_run,
	  "vmbpf replay prints the report of a recording, without privileges.\n\n"
	  "  vmbpf replay a.vmb                         what the live run printed\n"
	  "  vmbpf replay a.vmb --view io,latency       ask it another question\n"
	  "  vmbpf replay a.vmb --format html >a.html   a page to explore\n" },
	{ "diff", "  vmbpf diff OLD NEW...           compare logs, snapshots or call profiles\n",
	  FOR_DIFF, check_diff, compare_run,
	  "vmbpf diff says what changed between runs, and which code did it.\n\n"
	  "  vmbpf diff old.vmb new.vmb\n"
	  "  vmbpf diff old.vmb new.vmb --strict --fail-if 'peak_real>+10%'\n" },
	{ "top", "  vmbpf top TARGET | FILE         watch interactively, live or from a log\n",
	  FOR_TOP, check_top, watch_run,
	  "vmbpf top shows a trace on one screen that follows it; ? lists the keys.\n\n"
	  "  vmbpf top -p 1234 --light\n"
	  "  vmbpf top a.vmb\n" },
	{ "snapshot", "  vmbpf snapshot [-p PID[,PID...] [-f] | --cgroup PATH] [OPTION...]\n",
	  FOR_SNAPSHOT, check_snapshot, trace_run,
	  "vmbpf snapshot shows who shares which pages at one moment, without tracing.\n\n"
	  "  vmbpf snapshot                   where all of the machine's memory went\n"
	  "  vmbpf snapshot -p 1234 --tree    a server and its workers\n" },
	{ "doctor",
	  "  vmbpf doctor [--json]           what this kernel and user allow, and the fixes\n",
	  FOR_DOCTOR, check_doctor, doctor_run,
	  "vmbpf doctor tries each thing that a trace needs, and says how to get the rest.\n" },
	{ 0 },
};
