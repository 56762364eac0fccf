#include "format/profile.h"

#include <assert.h>

#include "format/row.h"

#define TRUNCATED_FRAME "[truncated]"
#define OTHERS_FRAME "[others]"

static struct sample sample_of_frame(const char *frame)
{
	struct sample sample = { .frames = NEW(const char *), .depth = 1 };

	sample.frames[0] = frame;
	return sample;
}

static struct sample sample_of_row(struct profile *profile, const struct weight *weight,
				   struct row row)
{
	struct cell stack = row_cell(row, "frames");

	if (!stack.list_length) {
		const char *label = weight->label_key ? row_text(row, weight->label_key) : "";
		char *frame = xasprintf("[no stack%s%s]", *label ? ": " : "", label);

		ARRAY_PUSH(&profile->labels, frame);
		return sample_of_frame(frame);
	}

	struct sample sample = { .frames = xcalloc(stack.list_length + 1, sizeof(char *)),
				 .depth = stack.list_length };

	memcpy(sample.frames, stack.list, stack.list_length * sizeof(char *));
	if (row_number(row, "truncated"))
		sample.frames[sample.depth++] = TRUNCATED_FRAME;
	return sample;
}

static void add_weight(struct profile *profile, size_t index, const struct table *table,
		       const struct print_options *options)
{
	const struct weight *weight = &weights[index];
	bool known = !table_row_count(table);

	assert(index < PROFILE_MAX_WEIGHTS);
	TABLE_FOR_EACH_ROW(row, table) {
		uint64_t value = row_number(row, weight->key);

		known |= row_knows(row, weight->key);
		if (!value)
			continue;

		struct sample sample = options->top && row.index >= options->top
					       ? sample_of_frame(OTHERS_FRAME)
					       : sample_of_row(profile, weight, row);

		sample.values[index] = value;
		ARRAY_PUSH(&profile->samples, sample);
	}
	profile->known |= (uint32_t)known << index;
}

static int outermost_first(const void *left, const void *right)
{
	const struct sample *a = left;
	const struct sample *b = right;

	for (uint32_t i = 1; i <= MIN(a->depth, b->depth); i++) {
		int order = strcmp(a->frames[a->depth - i], b->frames[b->depth - i]);

		if (order)
			return order;
	}
	return COMPARE(a->depth, b->depth);
}

static void merge_equal_stacks(struct profile *profile)
{
	size_t kept = 0;

	ARRAY_SORT(&profile->samples, outermost_first);
	ARRAY_FOR_EACH(sample, &profile->samples) {
		struct sample *last = kept ? &profile->samples.items[kept - 1] : NULL;

		if (!last || outermost_first(last, sample) != 0) {
			profile->samples.items[kept++] = *sample;
			continue;
		}
		for (size_t i = 0; i < PROFILE_MAX_WEIGHTS; i++)
			last->values[i] += sample->values[i];
		free(sample->frames);
	}
	profile->samples.count = kept;
}

static size_t default_weight(const struct profile *profile)
{
	for (size_t i = 0; weights[i].name; i++)
		ARRAY_FOR_EACH(sample, &profile->samples)
			if (sample->values[i])
				return i;
	return __builtin_ctz(profile->known);
}

int profile_gather(struct profile *profile, const struct report *report,
		   const struct print_options *options, struct error *error)
{
	*profile = (struct profile){ 0 };
	for (size_t i = 0; weights[i].name; i++) {
		const struct table *table = report_find_table(report, weights[i].table);

		if (table)
			add_weight(profile, i, table, options);
	}
	if (options->weight && !profile_knows(profile, options->weight - weights))
		return error_set(error, "the input does not tell '%s'; choose another --weight",
				 options->weight->name);
	if (!profile->known)
		return error_set(error, "these views have no stacks; choose some with --weight, or "
					"use another --format");
	merge_equal_stacks(profile);
	profile->chosen =
		options->weight ? (size_t)(options->weight - weights) : default_weight(profile);
	return 0;
}

void profile_clear(struct profile *profile)
{
	ARRAY_FOR_EACH(sample, &profile->samples)
		free(sample->frames);
	ARRAY_FOR_EACH(label, &profile->labels)
		free(*label);
	ARRAY_FREE(&profile->samples);
	ARRAY_FREE(&profile->labels);
}
