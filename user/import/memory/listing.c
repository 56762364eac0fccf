#include "import/memory/listing.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/macros.h"
#include "import/memory/other_tools.h"
#include "text/scan.h"

#define LONGEST_PREFIX 512

/* The next place where a line's own text could start, or NULL. */
static char *next_start(const char *text, char *at)
{
	for (at += *at != '\0'; *at && at < text + LONGEST_PREFIX; at++)
		if (isalnum((unsigned char)*at) && !isalnum((unsigned char)at[-1]))
			return at;
	return NULL;
}

static bool take_mapping(struct listing *listing, char *text, struct listing_line *result)
{
	*result = (struct listing_line){ .line.kind = MAPS_LINE_MAPPING };
	return isxdigit((unsigned char)*text) && (!maps_line_mapping(text, &result->line.vma) ||
						  other_tools_parse(listing, text, result));
}

static bool find_mapping(struct listing *listing, char *text, struct listing_line *result)
{
	if (take_mapping(listing, text, result))
		return listing->has_plain = true;
	/* In a list without prefixes, only the marker of a tombstone's fault is one. */
	if (listing->has_plain && !listing->has_prefixed && *text != '-')
		return false;
	for (char *at = text; (at = next_start(text, at));)
		if (take_mapping(listing, at, result))
			return listing->has_prefixed = true;
	return false;
}

static bool is_heading(struct listing *listing, const char *text)
{
	static const char *const patterns[] = {
		"[0-9]*:   *", "Address *",      "total *",
		"mapped: *",   "process [0-9]*", "Start Addr*",
		"memory map*", "-----*",         "Mapped address spaces:",
	};

	other_tools_read_heading(listing, text);
	listing->in_totals |= strncmp(text, "====", strlen("====")) == 0 && listing->numbers;
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], text, 0) == 0)
			return !strstr(text, "kB") || *text == 't';
	return listing->in_totals;
}

/* A prefix may hold a colon and a number too, but the kernel's keys start with a capital. */
static struct maps_line parse_after_prefix(char *text)
{
	for (char *at = text; (at = next_start(text, at));) {
		bool is_key = isupper((unsigned char)*at) && at[strcspn(at, ": ")] == ':' &&
			      !strchr(strchr(at, ':') + 1, ':');
		struct maps_line line = is_key || isxdigit((unsigned char)*at)
						? maps_line_parse(at)
						: (struct maps_line){ .kind = MAPS_LINE_OTHER };

		if (line.kind == MAPS_LINE_BROKEN || (is_key && line.kind == MAPS_LINE_DETAIL))
			return line;
	}
	return (struct maps_line){ .kind = MAPS_LINE_OTHER };
}

struct listing_line listing_parse(struct listing *listing, char *text)
{
	struct listing_line result;

	text = (char *)skip_blanks(text + strspn(text, "\f"));
	*(char *)trim_end(text, strchr(text, '\0')) = '\0';
	if (find_mapping(listing, text, &result))
		return result;
	if (is_heading(listing, text))
		return (struct listing_line){ .line.kind = MAPS_LINE_BLANK };
	if (listing->has_prefixed && !listing->has_plain && *text)
		return (struct listing_line){ .line = parse_after_prefix(text) };
	return (struct listing_line){ .line = maps_line_parse(text) };
}
