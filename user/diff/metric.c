#include "diff/metric.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"

static const struct {
	const char *name;
	enum unit unit;
} metrics[METRICS + 1] = {
#define METRIC_ENTRY(constant, name, unit) { #name, UNIT_##unit },
	METRIC_LIST(METRIC_ENTRY)
#undef METRIC_ENTRY
};

const char *metric_name(size_t metric)
{
	return metrics[metric].name;
}

enum unit metric_unit(enum metric metric)
{
	return metrics[metric].unit;
}

const char *unit_name(enum unit unit)
{
	static const char *const names[] = { "bytes", "count", "ns" };

	return names[unit];
}

static bool is_spelling_of(const char *word, const char *name, enum unit unit)
{
	size_t length = strlen(name);

	return strncasecmp(word, name, length) == 0 &&
	       (!word[length] ||
		(word[length] == '_' && strcasecmp(word + length + 1, unit_name(unit)) == 0));
}

enum metric metric_find(const char *word)
{
	enum metric metric = 0;

	for (; metric < METRICS; metric++) {
		const char *full = metrics[metric].name;
		bool final = metric && metric_is_peak(metric - 1);

		if (is_spelling_of(word, full, metrics[metric].unit) ||
		    (final && is_spelling_of(word, full + strlen("final_"), metrics[metric].unit)))
			break;
	}
	return metric;
}

struct unit_text unit_spell(enum unit unit, uint64_t value)
{
	if (unit == UNIT_BYTES)
		return units_bytes(value);
	return unit == UNIT_NS ? units_duration(value) : units_count(value);
}

static struct unit_text with_sign(uint64_t old, uint64_t new, struct unit_text amount)
{
	struct unit_text text = { "0" };

	if (old != new)
		snprintf(text.text, sizeof(text.text), "%c%.22s", new > old ? '+' : '-',
			 amount.text);
	return text;
}

struct unit_text unit_spell_change(enum unit unit, uint64_t old, uint64_t new)
{
	return with_sign(old, new, unit_spell(unit, MAX(old, new) - MIN(old, new)));
}

struct unit_text unit_spell_percent_change(uint64_t old, uint64_t new)
{
	if (!old && new)
		return (struct unit_text){ "new" };
	return with_sign(
		old, new,
		units_percent((double)(MAX(old, new) - MIN(old, new)) / (double)MAX(old, 1)));
}
