/* The table of options, made from engine/common/option_rows.h. */
#pragma once

#include "cli/options/option_values.h"

/* Who takes an option. */
enum option_use {
	FOR_TRACE = 1 << 0,
	FOR_REPLAY = 1 << 1,
	FOR_DIFF = 1 << 2,
	FOR_TOP_LIVE = 1 << 3,
	FOR_TOP_FILE = 1 << 4,
	FOR_SNAPSHOT = 1 << 5,
	FOR_DOCTOR = 1 << 6,
	FOR_ALL = (1 << 7) - 1,
	FOR_TOP = FOR_TOP_LIVE | FOR_TOP_FILE,
	FOR_VIEWS = FOR_TRACE | FOR_REPLAY | FOR_SNAPSHOT,
	FOR_REPORTS = FOR_VIEWS | FOR_DIFF,
	/* A replay accepts these so that a live run's options can be reused. */
	FOR_CAPTURE = FOR_TRACE | FOR_REPLAY | FOR_TOP_LIVE,
	BRIEF = 1 << 7,
};

/* An option or, without a name, the title of those that follow. */
struct option_spec {
	const char *name;
	const char *value; /* what --help calls it; NULL if the option takes none */
	size_t field;      /* the offset in struct options of what read() fills */
	option_reader *read;
	uint32_t uses;
	char letter; /* or 0 */
	const char *help;
	name_list *choices; /* what --help-all lists after the help; may be NULL */
};

/* Ends with an entry that has no help. */
extern const struct option_spec option_table[];

#define FOR_EACH_OPTION(spec)                                                                      \
	for (const struct option_spec *(spec) = option_table; (spec)->help; (spec)++)              \
		if ((spec)->name)
