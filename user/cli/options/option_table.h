/* Every option: its names, its help and where its value goes. */
#pragma once

#include "cli/options/option_values.h"

/* Commands take options by group. */
enum option_group {
	GROUP_CAPTURE = 1 << 0,
	GROUP_REPORT = 1 << 1,
	GROUP_WINDOW = 1 << 2,
	GROUP_FILTER = 1 << 3,
	GROUP_HELP = 1 << 4,
	GROUP_DIFF = 1 << 5,
};

struct option_spec {
	enum option_group group;
	char letter; /* or 0 */
	bool brief;  /* listed by --help, and not only by --help-all */
	const char *name;
	const char *value; /* what --help calls it; NULL if the option takes none */
	option_reader *read;
	size_t field; /* the offset in struct options of what read() fills */
	const char *help;
	name_list *choices; /* what --help-all lists after the help; may be NULL */
};

/* Ends with an entry that has no name. */
extern const struct option_spec option_table[];

struct option_section {
	enum option_group group;
	const char *title;
};

/* In the order of --help-all and the manual. Ends with an entry that has no title. */
extern const struct option_section option_sections[];

static inline bool option_given(const struct options *options, const struct option_spec *spec)
{
	ARRAY_FOR_EACH(given, &options->given)
		if (*given == spec)
			return true;
	return false;
}
