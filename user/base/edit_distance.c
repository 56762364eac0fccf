#include "base/edit_distance.h"

#include <string.h>

#include "base/macros.h"

size_t edit_distance(const char *name, const char *word)
{
	size_t length = strlen(word);
	size_t row[EDIT_DISTANCE_MAX_WORD] = { 0 };

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *name; name++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t replaced = diagonal + (*name != word[i - 1]);
			size_t shifted = MIN(row[i], row[i - 1]) + 1;

			diagonal = row[i];
			row[i] = MIN(replaced, shifted);
		}
	}
	return row[length];
}
