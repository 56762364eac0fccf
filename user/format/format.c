#include "format/format.h"

#include <string.h>

size_t format_rows_shown(const struct table *table, const struct print_options *options,
			 const struct occasion *occasion, size_t usual)
{
	size_t rows = table_row_count(table);

	if (occasion->batch || (table->schema->screen_rows == TABLE_ALL_ROWS &&
				!table->only_notes && !table->screen_rows))
		return rows;
	return MIN(rows, options->top ? options->top : usual);
}

bool format_has_key(const struct table_schema *schema, const char *key)
{
	for (size_t i = 0; i < schema->column_count; i++)
		if (schema->columns[i].key && (!key || strcmp(schema->columns[i].key, key) == 0))
			return true;
	return false;
}
