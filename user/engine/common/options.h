/* What the user has asked for. */
#pragma once

#include "capture/load/probe_request.h"
#include "diff/threshold.h"
#include "format/format.h"
#include "view/views.h"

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

/* Each is 0 if it is not wanted. The first excludes the others. */
struct recorder_options {
	uint64_t rotate_bytes;
	uint64_t keep_ns, keep_bytes;
	uint64_t rss_bytes;
};

#define SECTION(title)
#define OPTION(name, letter, value, field, ...) field
#define OWN(type, name) type name;
#define PART(name)

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, in the order of --help */
struct options {
	ARRAY(const char *) files; /* to replay, compare or watch */
	char *const *launch;       /* the command to trace, or NULL */
	bool snapshot_only;
	bool table_is_final; /* that of CSV is known not to come each interval */
	struct recorder_options recorder;
	struct filter filter; /* which points into the tids and the cpus */
	struct call_options calls;
#include "engine/common/option_rows.h"
};

#undef SECTION
#undef OPTION
#undef OWN
#undef PART

void options_clear(struct options *options);

bool view_list_has(const struct view_list *list, const struct view *view);

struct model *options_create_model(const struct options *options);
struct print_options options_for_printing(const struct options *options);
