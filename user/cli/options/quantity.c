#include "cli/options/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

/* Digits past this many decimals are worth less than one of the smallest unit. */
#define MAX_DENOMINATOR UINT64_C(1000000000000000000)

struct unit {
	const char *names; /* each between spaces; matched in either case */
	uint64_t value;
};

static const struct unit count_units[] = {
	{ "  ", 1 }, { " k ", 1000 }, { " m ", 1000000 }, { 0 }
};

#define SIZE_UNIT(prefix, shift)                                                                   \
	{ " " prefix " " prefix "b " prefix "i " prefix "ib ", UINT64_C(1) << (shift) },

static const struct unit size_units[] = { { "  b byte bytes ", 1 }, BYTE_PREFIXES(SIZE_UNIT){ 0 } };

static const struct unit time_units[] = {
	{ " ns nsec ", 1 },
	{ " us usec µs μs ", NS_PER_US },
	{ " ms msec ", NS_PER_MS },
	{ "  s sec secs second seconds ", NS_PER_SECOND },
	{ " m min mins minute minutes ", 60 * NS_PER_SECOND },
	{ " h hr hour hours ", 3600 * NS_PER_SECOND },
	{ " d day days ", 86400 * NS_PER_SECOND },
	{ 0 },
};

static const char *skip_spaces(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Returns 0 for an unknown unit. */
static uint64_t read_unit(const char **text, const struct unit *units)
{
	const char *name = skip_spaces(*text);
	size_t length = strcspn(name, "0123456789. \t\r\n");
	char word[16] = " ";

	if (length + 3 > sizeof(word))
		return 0;
	*(char *)mempcpy(word + 1, name, length) = ' ';
	*text = skip_spaces(name + length);
	while (units->names && !strcasestr(units->names, word))
		units++;
	return units->value;
}

/* Reads a number and its unit, in exact arithmetic so that 0.1 s is 100,000,000 ns. */
static bool read_term(const char **text, const struct unit *units, uint64_t *value)
{
	const char *at = *text;
	unsigned __int128 whole = 0, fraction = 0, denominator = 1;

	if (!isdigit((unsigned char)at[*at == '.']))
		return false;
	for (; isdigit((unsigned char)*at) && whole <= UINT64_MAX; at++)
		whole = whole * 10 + (*at - '0');
	for (at += *at == '.'; isdigit((unsigned char)*at); at++) {
		if (denominator < MAX_DENOMINATOR) {
			fraction = fraction * 10 + (*at - '0');
			denominator *= 10;
		}
	}

	uint64_t unit = read_unit(&at, units);
	unsigned __int128 total = whole * unit + (fraction * unit + denominator / 2) / denominator;

	*text = at;
	*value = (uint64_t)total;
	return unit && total <= INT64_MAX && (unit > 1 || !fraction);
}

static bool read_whole_text(const char *text, const struct unit *units, uint64_t *value)
{
	text = skip_spaces(text);
	return read_term(&text, units, value) && !*text;
}

int quantity_parse_count(const char *text, uint64_t *count, struct error *error)
{
	if (!read_whole_text(text, count_units, count))
		return error_set(error, "'%s' is not a count; write it like 20 or 10k", text);
	return 0;
}

int quantity_parse_size(const char *text, uint64_t *bytes, struct error *error)
{
	if (!read_whole_text(text, size_units, bytes))
		return error_set(error, "'%s' is not a size; write it like 4096, 64K or 1.5G",
				 text);
	return 0;
}

static bool ends_in_unit(const char *start, const char *end)
{
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return isalpha((unsigned char)end[-1]);
}

int quantity_parse_time(const char *text, uint64_t *nanoseconds, struct error *error)
{
	const char *at = skip_spaces(text);
	uint64_t term;

	*nanoseconds = 0;
	for (bool first = true; read_term(&at, time_units, &term); first = false) {
		/* In a sum every term has its unit: "1.2.3" is a mistake, and "1h30" unclear. */
		if ((*nanoseconds += term) > INT64_MAX ||
		    ((*at || !first) && !ends_in_unit(text, at)))
			break;
		if (!*at)
			return 0;
	}
	return error_set(error, "'%s' is not a time; write it like 2, 0.5, 500ms or 5m", text);
}

static bool read_address(const char **text, uint64_t *address)
{
	const char *start = skip_spaces(*text);
	char *end;

	errno = 0;
	*address = strtoull(start, &end, 16);
	*text = skip_spaces(end);
	return isxdigit((unsigned char)*start) && !errno;
}

/* Reads what follows the first address of a range. */
static bool read_range_end(const char *text, uint64_t start, uint64_t *end)
{
	char separator = *text++;
	uint64_t size;

	if (separator == '-')
		return read_address(&text, end) && !*text;
	if (separator != '+')
		return false;
	if (strncasecmp(text, "0x", 2) == 0 ? !read_address(&text, &size) || *text
					    : !read_whole_text(text, size_units, &size))
		return false;
	*end = start + size;
	return true;
}

int quantity_parse_addresses(const char *text, struct bounds *bounds, struct error *error)
{
	const char *at = text;
	uint64_t start, end = 0;

	if (!read_address(&at, &start) || (*at && !read_range_end(at, start, &end)))
		return error_set(error,
				 "'%s' is not an address range; write it like 7f00a000, "
				 "7f00a000-7f00c000 or 7f00a000+8K",
				 text);
	if (*at && end <= start)
		return error_set(error, "the range '%s' is empty; its end must lie above its start",
				 text);
	*bounds = (struct bounds){ .set = true, .low = start, .high = *at ? end - 1 : start };
	return 0;
}
