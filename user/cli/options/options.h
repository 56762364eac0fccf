/* The command line, read into one structure. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "capture/calls/request.h"
#include "diff/threshold.h"
#include "engine/recorder/recorder.h"
#include "format/format.h"
#include "view/view.h"

struct id_list {
	ARRAY(uint32_t) ids;
};

struct view_list {
	bool given;
	ARRAY(const struct view *) views;
};

struct optional_time {
	bool given;
	uint64_t ns;
};

/* A point in a recording. */
struct moment {
	enum {
		MOMENT_NONE,
		MOMENT_ELAPSED,
		MOMENT_MONOTONIC,
		MOMENT_PEAK
	} kind;
	uint64_t ns;
	enum peak peak;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, in the order of --help */
struct options {
	const struct command *command;
	ARRAY(const char *) operands; /* without the command's name */
	char *const *launch;          /* what follows "--", or NULL */
	ARRAY(const struct option_spec *) given;
	bool help, help_all, version;
	const struct generated *generated;

	struct id_list pids;
	bool follow, all;
	const char *cgroup;
	bool compat; /* has no effect, as 32-bit calls are always traced */
	uint64_t duration_ns;
	const char *log_path;
	uint32_t sources;
	enum stack_mode stacks;
	uint64_t buffer_bytes;
	const char *user;
	struct recorder_options recorder;
	uint64_t max_files;
	struct probe_request functions;

	struct optional_time interval;
	const char *report_path, *prom_path;
	struct view_list final_views, live_views;
	bool delta, strict;
	bool table_is_final; /* that of CSV is known not to come each interval */
	const struct format *format;
	const char *table;
	const struct weight *weight;
	size_t top;
	bool count_all;
	uint32_t tlb_entries;

	bool snapshot, no_cmdline;
	enum detail detail;
	struct id_list shown_pids;
	const char *section;

	struct moment at, from, to;
	const char *kallsyms_path;

	struct id_list tids, cpus; /* the filter points into these */
	struct filter filter;
	struct call_options calls;
	struct thresholds thresholds;
};

/* @argv lacks the program name. @options points into it, and needs options_clear() even after an
 * error. */
int options_parse(struct options *options, char *const *argv, struct error *error);
void options_clear(struct options *options);

bool view_list_has(const struct view_list *list, const struct view *view);

static inline bool options_ask_for_information(const struct options *options)
{
	return options->help || options->help_all || options->version || options->generated;
}
