#include "cli/options/option_values.h"

#include <ctype.h>
#include <string.h>

#include "base/units.h"
#include "cli/options/quantity.h"
#include "engine/live/live.h"
#include "engine/recorder/recorder.h"
#include "engine/report/formats.h"
#include "export/profile/weights.h"

#define SHORTEST_INTERVAL NS_PER_MS

int read_flag(void *field, const char *text, struct error *error)
{
	(void)text, (void)error;
	*(bool *)field = true;
	return 0;
}

int read_count_all(void *field, const char *text, struct error *error)
{
	if (strcasecmp(text, "all") != 0)
		return error_set(error, "the only value is 'all', not '%s'", text);
	return read_flag(field, text, error);
}

int read_text(void *field, const char *text, struct error *error)
{
	*(const char **)field = text;
	return *text ? 0 : error_set(error, "the value is empty");
}

int read_probes(void *field, const char *text, struct error *error)
{
	return probe_request_add(field, text, error);
}

int read_time(void *field, const char *text, struct error *error)
{
	return quantity_parse_time(text, field, error);
}

int read_period(void *field, const char *text, struct error *error)
{
	if (read_time(field, text, error))
		return -1;
	if (*(const uint64_t *)field < SHORTEST_INTERVAL)
		return error_set(error, "'%s' is too short; give at least %s", text,
				 units_duration(SHORTEST_INTERVAL).text);
	return 0;
}

int read_interval(void *field, const char *text, struct error *error)
{
	struct optional_time *interval = field;

	interval->given = true;
	if (quantity_parse_time(text, &interval->ns, error))
		return -1;
	if (interval->ns && interval->ns < SHORTEST_INTERVAL)
		return error_set(error, "'%s' is too short; give at least %s, or 0 for none", text,
				 units_duration(SHORTEST_INTERVAL).text);
	return 0;
}

int read_buffer_size(void *field, const char *text, struct error *error)
{
	uint64_t *bytes = field;

	if (quantity_parse_size(text, bytes, error))
		return -1;
	if (*bytes < LIVE_MIN_BUFFER || *bytes > LIVE_MAX_BUFFER)
		return error_set(error, "'%s' is out of range; give from %s to %s", text,
				 units_bytes(LIVE_MIN_BUFFER).text,
				 units_bytes(LIVE_MAX_BUFFER).text);
	return 0;
}

int read_log_size(void *field, const char *text, struct error *error)
{
	uint64_t *bytes = field;

	if (quantity_parse_size(text, bytes, error))
		return -1;
	if (*bytes < RECORDER_MIN_BYTES || *bytes > INT64_MAX)
		return error_set(error, "'%s' is out of range; give at least %s, with its unit",
				 text, units_bytes(RECORDER_MIN_BYTES).text);
	return 0;
}

int read_kept_time(void *field, const char *text, struct error *error)
{
	if (strpbrk(text, "kKMGB"))
		return error_set(error, "'%s' looks like a size; use --keep-size for that", text);
	if (quantity_parse_time(text, field, error))
		return -1;
	return *(uint64_t *)field ? 0 : error_set(error, "give a time above 0, such as 30s");
}

int read_file_count(void *field, const char *text, struct error *error)
{
	if (quantity_parse_count(text, field, error))
		return -1;
	return *(uint64_t *)field ? 0 : error_set(error, "give at least 1");
}

int read_top(void *field, const char *text, struct error *error)
{
	uint64_t rows = 0;

	if (strcasecmp(text, "all") != 0 && quantity_parse_count(text, &rows, error))
		return -1;
	*(size_t *)field = rows ? rows : TABLE_ALL_ROWS;
	return 0;
}

int read_tlb_entries(void *field, const char *text, struct error *error)
{
	uint64_t entries;

	if (quantity_parse_count(text, &entries, error))
		return -1;
	if (!entries || entries > UINT32_MAX)
		return error_set(error, "'%s' is out of range; a usual figure is 1536", text);
	*(uint32_t *)field = entries;
	return 0;
}

int read_stack_mode(void *field, const char *text, struct error *error)
{
	int mode = choices_find(stack_mode_names, "mode", text, error);

	if (mode < 0)
		return -1;
	*(enum stack_mode *)field = mode;
	return 0;
}

int read_detail(void *field, const char *text, struct error *error)
{
	int detail = choices_find(detail_names, "level", text, error);

	if (detail < 0)
		return -1;
	*(enum detail *)field = detail;
	return 0;
}

int read_generated(void *field, const char *text, struct error *error)
{
	int index = choices_find(generated_names, "file", text, error);

	*(const char **)field = index < 0 ? NULL : generated_names(index);
	return MIN(index, 0);
}

int read_format(void *field, const char *text, struct error *error)
{
	const struct format **format = field;
	int index = choices_find(format_names, "format", text, error);

	if (index < 0)
		return -1;
	if (*format && *format != formats[index])
		return error_set(error, "the format is already %s; choose one", (*format)->name);
	*format = formats[index];
	return 0;
}

int read_json(void *field, const char *text, struct error *error)
{
	(void)text;
	return read_format(field, json_format.name, error);
}

int read_weight(void *field, const char *text, struct error *error)
{
	int index = choices_find(weight_names, "weight", text, error);

	if (index < 0)
		return -1;
	*(const struct weight **)field = &weights[index];
	return 0;
}

int read_moment(void *field, const char *text, struct error *error)
{
	struct moment *moment = field;

	if (isalpha((unsigned char)*text)) {
		int peak = choices_find(peak_names, "moment", text, error);

		if (peak < 0)
			return error_set(error, "%s, or give a time", error->message);
		*moment = (struct moment){ .kind = MOMENT_PEAK, .peak = peak };
		return 0;
	}
	moment->kind = *text == '@' ? MOMENT_MONOTONIC : MOMENT_ELAPSED;
	if (*text != '@')
		return quantity_parse_time(text, &moment->ns, error);
	if (quantity_parse_count(text + 1, &moment->ns, error))
		return error_set(error, "'%s' needs whole CLOCK_MONOTONIC nanoseconds after the @",
				 text);
	return 0;
}

int read_addresses(void *field, const char *text, struct error *error)
{
	return quantity_parse_addresses(text, field, error);
}

static struct bounds *opened(struct bounds *bounds)
{
	if (!bounds->set)
		*bounds = (struct bounds){ .set = true, .high = UINT64_MAX };
	return bounds;
}

int read_min_time(void *field, const char *text, struct error *error)
{
	return quantity_parse_time(text, &opened(field)->low, error);
}

int read_max_time(void *field, const char *text, struct error *error)
{
	return quantity_parse_time(text, &opened(field)->high, error);
}

int read_min_size(void *field, const char *text, struct error *error)
{
	return quantity_parse_size(text, &opened(field)->low, error);
}

int read_max_size(void *field, const char *text, struct error *error)
{
	return quantity_parse_size(text, &opened(field)->high, error);
}
