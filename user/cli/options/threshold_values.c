#include "cli/options/threshold_values.h"

#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "cli/options/quantity.h"
#include "diff/threshold.h"

#define FUNCTION_PREFIX "function:"

static char *trim(char *text)
{
	char *end = strchr(text, '\0');

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	return text + strspn(text, " \t\n");
}

static bool is_about_function(const char *text)
{
	return strncmp(text, FUNCTION_PREFIX, strlen(FUNCTION_PREFIX)) == 0;
}

static int read_subject(struct threshold *threshold, const char *name, struct error *error)
{
	if (is_about_function(name) && name[strlen(FUNCTION_PREFIX)]) {
		threshold->function = xstrdup(name + strlen(FUNCTION_PREFIX));
		return 0;
	}
	threshold->metric = metric_find(name);
	if (threshold->metric != METRICS)
		return 0;

	AUTO_FREE char *valid = choices_join(metric_name);

	return error_set(error, "unknown metric '%.64s'; choose from %s, or function:NAME", name,
			 valid);
}

static int read_amount(enum unit unit, const char *text, uint64_t *amount, struct error *error)
{
	if (unit == UNIT_BYTES)
		return quantity_parse_size(text, amount, error);
	if (unit == UNIT_NS)
		return quantity_parse_time(text, amount, error);
	return quantity_parse_count(text, amount, error);
}

static int read_limit(struct threshold *threshold, const char *text, struct error *error)
{
	bool is_signed = *text == '+' || *text == '-';
	const char *digits = text + is_signed;
	const char *end = digits + strspn(digits, "0123456789.");
	char *parsed_to;
	uint64_t amount = 0;

	if (strchr(text, '%')) {
		threshold->basis = BASIS_PERCENT;
		threshold->limit = strtold(text, &parsed_to);
		if (end == digits || parsed_to != end || strcmp(end + strspn(end, " "), "%") != 0)
			return error_set(error, "'%s' is not a percentage, such as +10%%", text);
		return 0;
	}
	threshold->basis = is_signed ? BASIS_CHANGE : BASIS_VALUE;
	if (read_amount(threshold->function ? UNIT_NS : metric_unit(threshold->metric), digits,
			&amount, error))
		return -1;
	threshold->limit = *text == '-' ? -(long double)amount : (long double)amount;
	return 0;
}

/* The comparison is the last one, since a C++ name may hold others. */
static int read_threshold(struct threshold *threshold, char *text, struct error *error)
{
	char *sign = strchr(text, '\0');

	while (sign > text && *sign != '<' && *sign != '>')
		sign--;
	if (sign == text) {
		if (*text && !strpbrk(text, "<>=") && read_subject(threshold, text, error))
			return -1;
		return error_set(error,
				 "'%s' is no condition; write 'peak_rss>+10%%', with the quotes",
				 text);
	}
	threshold->below = *sign == '<';
	threshold->inclusive = sign[1] == '=';
	*sign = '\0';
	if (read_subject(threshold, trim(text), error))
		return -1;
	return read_limit(threshold, trim(sign + 1 + threshold->inclusive), error);
}

/* A comma ends a condition only after a limit, so that map<int, int>::find stays whole. */
static char *cut_condition(char **rest)
{
	char *start = *rest;
	bool has_limit = !is_about_function(start + strspn(start, " "));
	char *at = start;

	for (; *at && (*at != ',' || !has_limit); at++)
		has_limit |= (*at == '<' || *at == '>') &&
			     isdigit((unsigned char)at[1 + strspn(at + 1, "=+-. ")]);
	*rest = *at ? at + 1 : NULL;
	*at = '\0';
	return start;
}

int read_thresholds(void *field, const char *text, struct error *error)
{
	struct thresholds *thresholds = field;
	AUTO_FREE char *copy = xstrdup(text);

	for (char *rest = copy; rest;) {
		char *item = trim(cut_condition(&rest));

		ARRAY_PUSH(&thresholds->all, (struct threshold){ .text = xstrdup(item) });
		if (read_threshold(&thresholds->all.items[thresholds->all.count - 1], item, error))
			return -1;
	}
	return 0;
}
