#include "import/imported.h"

#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>

#include "cli/commands.h"
#include "engine/replay/readers.h"
#include "import/calls/kallsyms.h"

#define MOST_WORDS 16

struct feed {
	struct model *model;
	struct kallsyms kallsyms;
};

static bool apply(void *context, const struct event *event)
{
	struct feed *feed = context;
	struct event resolved;

	model_apply(feed->model, kallsyms_resolve(&feed->kallsyms, event, &resolved));
	return true;
}

static void read_into(struct imported *imported, const char *path, const char *kallsyms)
{
	struct feed feed = { .model = imported->story.model };
	struct input input;

	assert_int_equal(input_open(&input, path, false, &imported->error), 0);

	const struct reader *reader = readers_choose(&input, &imported->error);

	imported->status = -1;
	if (reader && !kallsyms_load(&feed.kallsyms, kallsyms, &imported->error))
		imported->status = reader->read(&input, &(struct event_sink){ apply, &feed },
						&imported->remarks, &imported->error);
	kallsyms_clear(&feed.kallsyms);
	input_close(&input);
}

struct imported *import_file(const char *path, const char *options)
{
	struct imported *imported = NEW(struct imported);
	char *words[MOST_WORDS] = { "replay", "file" };
	char *rest;

	imported->words = xstrdup(options);
	words[2] = strtok_r(imported->words, " ", &rest);
	for (size_t i = 3; i + 1 < MOST_WORDS && words[i - 1]; i++)
		words[i] = strtok_r(NULL, " ", &rest);
	if (command_line_parse(&imported->line, commands, words, &imported->error))
		fail_msg("%s", imported->error.message);
	imported->story.model = model_create(&(struct model_options){
		.filter = imported->line.options.filter, .calls = imported->line.options.calls });
	read_into(imported, path, imported->line.options.kallsyms_path);
	return imported;
}

struct imported *import_bytes(const void *bytes, size_t size, const char *options)
{
	AUTO_CLOSE int file = memfd_create("imported", 0);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);

	assert_int_equal(write(file, bytes, size), size);
	return import_file(path, options);
}

struct imported *import_text(const char *text, const char *options)
{
	return import_bytes(text, strlen(text), options);
}

void imported_free(struct imported **imported)
{
	report_clear(&(*imported)->story.report);
	model_destroy((*imported)->story.model);
	command_line_clear(&(*imported)->line);
	free((*imported)->words);
	free(*imported);
}

static size_t find_row(const struct table *table, const char *name)
{
	size_t row = 0;

	while (row < table_row_count(table) && strcmp(text_at(table, row, "name"), name) != 0)
		row++;
	return row;
}

bool has_row_named(const struct table *table, const char *name)
{
	return find_row(table, name) < table_row_count(table);
}

size_t row_named(const struct table *table, const char *name)
{
	if (!has_row_named(table, name))
		fail_msg("%s has no row for %s", table->schema->name, name);
	return find_row(table, name);
}

int64_t function_figure(struct story *story, const char *name, const char *key)
{
	const struct table *table = story_table(story, "calls", "functions");
	size_t row = row_named(table, name);

	return is_null_at(table, row, key) ? -1 : number_at(table, row, key);
}

void assert_function(struct story *story, const char *name, int64_t count, int64_t self_ns,
		     int64_t cum_ns)
{
	const int64_t seen[] = { function_figure(story, name, "count"),
				 function_figure(story, name, "self_ns"),
				 function_figure(story, name, "cum_ns") };

	if (seen[0] != count || seen[1] != self_ns || seen[2] != cum_ns)
		fail_msg("%s has count %" PRId64 ", self %" PRId64 " and cum %" PRId64, name,
			 seen[0], seen[1], seen[2]);
}

void assert_tree(struct story *story, const char *expected)
{
	const struct table *tree = story_table(story, "calls", "call_tree");
	AUTO_FREE char *seen = xstrdup("");

	for (size_t row = 0; row < table_row_count(tree); row++) {
		AUTO_FREE char *before = seen;

		seen = xasprintf("%s%s%*s%s:%" PRId64, before, row ? "," : "",
				 (int)number_at(tree, row, "depth"), "", text_at(tree, row, "name"),
				 number_at(tree, row, "count"));
	}
	assert_string_equal(seen, expected);
}

void assert_close(double actual, double expected)
{
	if (!(fabs(actual - expected) <= 1e-9 * fabs(expected)))
		fail_msg("%.17g is not %.17g", actual, expected);
}
