#include "export/profile/profile.h"

#include <assert.h>

#include "base/row.h"
#include "view/common/tables.h"

#define TRUNCATED_FRAME "[truncated]"
#define OTHERS_FRAME "[others]"

static const char *keep(struct profile *profile, char *frame)
{
	ARRAY_PUSH(&profile->labels, frame);
	return frame;
}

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

		return sample_of_frame(
			keep(profile, xasprintf("[no stack%s%s]", *label ? ": " : "", label)));
	}

	struct sample sample = { .frames = xcalloc(stack.list_length + 1, sizeof(char *)),
				 .depth = stack.list_length };

	sample.files = row_cell(row, "files").list;
	sample.lines = row_cell(row, "lines").list;
	sample.placed = MIN(row_cell(row, "files").list_length, row_cell(row, "lines").list_length);
	memcpy(sample.frames, stack.list, stack.list_length * sizeof(char *));
	if (row_number_if_any(row, "truncated"))
		sample.frames[sample.depth++] = TRUNCATED_FRAME;
	return sample;
}

/* A row of a tree table, which has its rows in depth-first order. */
struct ancestor {
	const char *frame;
	size_t sample; /* its index in the profile */
};

typedef ARRAY(struct ancestor) ancestry;

/* Makes @path lead from a root to the row, which is about to get a sample. */
static void descend(struct profile *profile, ancestry *path, struct row row)
{
	const char *frame = row_text(row, "name");

	if (row_has(row, "module") && *row_text(row, "module"))
		frame = keep(profile, xasprintf("%s (%s)", frame, row_text(row, "module")));
	path->count = MIN(path->count, row_number_if_any(row, "depth"));
	ARRAY_PUSH(path, (struct ancestor){ frame, profile->samples.count });
}

static struct sample sample_of_path(const ancestry *path)
{
	size_t depth = MIN(path->count, PROFILE_MAX_FRAMES);
	struct sample sample = { .frames = xcalloc(depth, sizeof(char *)), .depth = depth };

	for (size_t i = 0; i < depth; i++)
		sample.frames[i] = path->items[path->count - 1 - i].frame;
	if (depth < path->count)
		sample.frames[depth - 1] = TRUNCATED_FRAME;
	return sample;
}

static void take_from_parent(struct profile *profile, const ancestry *path, size_t weight,
			     uint64_t value)
{
	if (path->count < 2)
		return;

	uint64_t *rest =
		&profile->samples.items[path->items[path->count - 2].sample].values[weight];

	*rest -= MIN(*rest, value);
}

static void add_weight(struct profile *profile, size_t index, const struct table *table,
		       const char *key, const struct print_options *options)
{
	const struct weight *weight = &weights[index];
	bool is_tree = !format_has_key(table->schema, "frames");
	/* Most traces have no calls, and are better off without their weights. */
	bool known = !table_row_count(table) && !is_tree && !weight->needs_rows;
	ancestry path = { 0 };

	assert(index < PROFILE_MAX_WEIGHTS);
	TABLE_FOR_EACH_ROW(row, table) {
		uint64_t value = row_number(row, key);
		struct sample sample;

		known |= row_knows(row, key);
		if (is_tree)
			descend(profile, &path, row);
		if (weight->includes_children)
			take_from_parent(profile, &path, index, value);
		if (options->top && row.index >= options->top)
			sample = sample_of_frame(OTHERS_FRAME);
		else
			sample = is_tree ? sample_of_path(&path)
					 : sample_of_row(profile, weight, row);
		sample.values[index] = value;
		ARRAY_PUSH(&profile->samples, sample);
	}
	ARRAY_FREE(&path);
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

static int by_frames_and_lines(const void *left, const void *right)
{
	const struct sample *a = left;
	const struct sample *b = right;
	int order = outermost_first(a, b) ?: COMPARE(a->placed, b->placed);

	for (uint32_t i = 0; !order && i < a->placed; i++)
		order = strcmp(a->lines[i], b->lines[i]) ?: strcmp(a->files[i], b->files[i]);
	return order;
}

static bool is_weightless(const struct sample *sample)
{
	static const uint64_t zeros[PROFILE_MAX_WEIGHTS];

	return memcmp(sample->values, zeros, sizeof(zeros)) == 0;
}

static void merge_equal_stacks(struct profile *profile, bool by_line)
{
	int (*compare)(const void *, const void *) =
		by_line ? by_frames_and_lines : outermost_first;
	size_t kept = 0;

	ARRAY_SORT(&profile->samples, compare);
	ARRAY_FOR_EACH(sample, &profile->samples) {
		struct sample *last = kept ? &profile->samples.items[kept - 1] : NULL;

		if (!is_weightless(sample) && (!last || compare(last, sample) != 0)) {
			profile->samples.items[kept++] = *sample;
			continue;
		}
		for (size_t i = 0; last && i < PROFILE_MAX_WEIGHTS; i++)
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
		   const struct print_options *options, bool by_line, struct error *error)
{
	const struct table *functions = report_table(report, &functions_table);

	*profile = (struct profile){ 0 };
	for (size_t i = 0; weights[i].name; i++) {
		const struct table *table = report_table(report, weights[i].table);

		if (functions && weights[i].flat_key && !(table && table_row_count(table)))
			add_weight(profile, i, functions, weights[i].flat_key, options);
		else if (table)
			add_weight(profile, i, table, weights[i].key, options);
	}
	if (options->weight && !profile_knows(profile, options->weight - weights))
		return error_set(error, "the input does not tell '%s'; choose another --weight",
				 options->weight->name);
	if (!profile->known)
		return error_set(error, "these views have no stacks; choose some with --weight, or "
					"use another --format");
	merge_equal_stacks(profile, by_line);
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
