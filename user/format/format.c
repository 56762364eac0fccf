#include "format/format.h"

const struct format *const formats[] = { &text_format, &json_format, NULL };

size_t format_rows_shown(const struct table *table, const struct print_options *options,
			 const struct occasion *occasion, size_t usual)
{
	size_t rows = table_row_count(table);

	if (occasion->batch || table->schema->screen_rows == TABLE_ALL_ROWS)
		return rows;
	return MIN(rows, options->top ? options->top : usual);
}
