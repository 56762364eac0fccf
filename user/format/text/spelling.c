#include "format/text/spelling.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"

#define BAR_WIDTH 20

static double as_real(const struct cell *cell)
{
	if (cell->kind == CELL_REAL)
		return cell->real_value;
	return cell->kind == CELL_SIGNED ? (double)cell->signed_value
					 : (double)cell->unsigned_value;
}

static uint64_t magnitude(const struct cell *cell)
{
	if (cell->kind == CELL_REAL) {
		double rounded = round(fabs(cell->real_value));

		return rounded < 0x1p64 ? (uint64_t)rounded : UINT64_MAX;
	}
	return as_real(cell) < 0 ? -cell->unsigned_value : cell->unsigned_value;
}

/* In eighths of a column, and never empty unless the fraction is 0. */
static void spell_bar(char *text, double fraction)
{
	static const char *const blocks[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	int eighths = (int)ceil(fmax(0, fmin(fraction, 1)) * BAR_WIDTH * 8);

	for (*text = '\0'; eighths > 0; eighths -= 8)
		text = stpcpy(text, blocks[MIN(eighths, 8)]);
}

static struct unit_text in_units(enum column_type type, uint64_t amount)
{
	if (type == COLUMN_BYTES || type == COLUMN_BYTE_CHANGE)
		return units_bytes(amount);
	return type == COLUMN_DURATION ? units_duration(amount) : units_count(amount);
}

static void spell_number(struct spelling *spelling, enum column_type type, const struct cell *cell,
			 int time_decimals)
{
	char *text = spelling->buffer;
	size_t size = sizeof(spelling->buffer);
	double real = as_real(cell);
	uint64_t amount = magnitude(cell);
	const char *sign = !amount ? "" : real < 0 ? "-" : type == COLUMN_BYTE_CHANGE ? "+" : "";

	switch (type) {
	case COLUMN_COUNT:
	case COLUMN_BYTES:
	case COLUMN_BYTE_CHANGE:
	case COLUMN_DURATION:
		snprintf(text, size, "%s%s", sign, in_units(type, amount).text);
		break;
	case COLUMN_BOOL:
		snprintf(text, size, "%s", amount ? "yes" : "no");
		break;
	case COLUMN_TIME:
		snprintf(text, size, "%.*fs", time_decimals, real / NS_PER_SECOND);
		break;
	case COLUMN_ADDRESS:
	case COLUMN_OFFSET:
		snprintf(text, size, "%" PRIx64, amount);
		break;
	case COLUMN_FRACTION:
		snprintf(text, size, "%s", units_percent(real).text);
		break;
	case COLUMN_REAL:
		snprintf(text, size, "%.*f", fabs(real) < 10 ? 2 : fabs(real) < 100 ? 1 : 0, real);
		break;
	case COLUMN_BAR:
		spell_bar(text, real);
		break;
	default:
		snprintf(text, size, "%s%" PRIu64, sign, amount);
	}
}

const char *spell_cell(struct spelling *spelling, enum column_type type, const struct cell *cell,
		       int time_decimals)
{
	if (cell->kind == CELL_TEXT)
		return cell->text;
	if (cell->kind == CELL_NULL || !isfinite(as_real(cell)))
		return type == COLUMN_BAR ? "" : "-";
	spell_number(spelling, type, cell, time_decimals);
	return spelling->buffer;
}
