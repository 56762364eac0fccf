#include "base/units.h"

#include <math.h>
#include <stdio.h>

#include "base/macros.h"

static struct unit_text three_digits(const char *sign, double value, const char *unit)
{
	int decimals = value == floor(value) || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	struct unit_text result;

	snprintf(result.text, sizeof(result.text), "%s%.*f%s", sign, decimals, value, unit);
	return result;
}

/* @units ends with NULL, and each is @step times the one before. */
static struct unit_text scaled(const char *sign, uint64_t amount, double step,
			       const char *const *units)
{
	double value = (double)amount;

	for (; value >= step - 0.5 && units[1]; units++)
		value /= step;
	return three_digits(sign, value, *units);
}

#define PREFIX_TEXT(prefix, shift) prefix,

static const char *const byte_units[] = { "B", BYTE_PREFIXES(PREFIX_TEXT) NULL };

struct unit_text units_bytes(uint64_t bytes)
{
	return bytes ? scaled("", bytes, 1024, byte_units) : (struct unit_text){ "0" };
}

struct unit_text units_byte_change(int64_t bytes)
{
	if (bytes < 0)
		return scaled("-", -(uint64_t)bytes, 1024, byte_units);
	return bytes ? scaled("+", bytes, 1024, byte_units) : units_bytes(0);
}

struct unit_text units_duration(uint64_t nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s", NULL };
	double seconds = (double)nanoseconds / NS_PER_SECOND;

	if (seconds >= 2 * 86400)
		return three_digits("", seconds / 86400, "d");
	if (seconds >= 2 * 3600)
		return three_digits("", seconds / 3600, "h");
	if (seconds >= 10 * 60)
		return three_digits("", seconds / 60, "min");
	return scaled("", nanoseconds, 1000, units);
}

struct unit_text units_count(uint64_t count)
{
	static const char *const units[] = { "", "k", "M", "G", "T", "P", "E", NULL };

	return count < 100000 ? three_digits("", (double)count, "")
			      : scaled("", count, 1000, units);
}

struct unit_text units_percent(double fraction)
{
	struct unit_text result;

	snprintf(result.text, sizeof(result.text), "%.*f%%", fabs(fraction) < 0.9995 ? 1 : 0,
		 100 * fraction);
	return result;
}
