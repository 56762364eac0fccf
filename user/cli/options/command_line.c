/*
 * Not getopt_long: it takes abbreviations, which every new option would break, and keeps its state
 * in globals.
 */
#include "cli/options/command_line.h"

#include <string.h>

#include "base/cleanup.h"
#include "cli/options/exports.h"
#include "cli/options/list_values.h"
#include "engine/live/live.h"
#include "engine/report/formats.h"

struct parser {
	struct command_line *line;
	const struct command *commands;
	char *const *next; /* argument */
	struct error *error;
};

static const char *option_names(size_t index)
{
	return option_table[index].help ? option_table[index].name ?: "" : NULL;
}

static bool is_number_list(const char *text)
{
	return text && *text && !text[strspn(text, "0123456789,")];
}

/* A value that is missing must not swallow the next option. "-" and "-5" are values. */
static bool looks_like_option(const char *text)
{
	return text[0] == '-' && text[1] && !strchr("0123456789.", text[1]);
}

/* @attached is what followed the option's name in the same argument, or NULL. */
static int take_option(struct parser *parser, const struct option_spec *spec, const char *spelling,
		       const char *attached)
{
	void *field = (char *)&parser->line->options + spec->field;
	const char *value = attached;

	if (attached && !spec->value)
		return error_set(parser->error, "%s takes no value", spelling);
	if (!attached && spec->value) {
		if (!*parser->next || looks_like_option(*parser->next))
			return error_set(parser->error, "%s needs a value: %s %s", spelling,
					 spelling, spec->value);
		value = *parser->next++;
	}
	ARRAY_PUSH(&parser->line->given, spec);

	int status = spec->read(field, value, parser->error);

	/* An unquoted $(pidof name) arrives as several arguments. */
	while (!status && spec->read == read_tasks && is_number_list(*parser->next))
		status = spec->read(field, *parser->next++, parser->error);
	return status ? error_set(parser->error, "%s: %s", spelling, parser->error->message) : 0;
}

static int take_long_option(struct parser *parser, const char *argument)
{
	AUTO_FREE char *spelling = xstrdup(argument);
	const char *equals = strchr(argument, '=');

	*strchrnul(spelling, '=') = '\0';
	FOR_EACH_OPTION(spec)
		if (strcmp(spec->name, spelling + 2) == 0)
			return take_option(parser, spec, spelling, equals ? equals + 1 : NULL);

	const char *nearest = choices_nearest(option_names, spelling + 2);

	if (nearest)
		return error_set(parser->error, "unknown option %s; did you mean --%s?", spelling,
				 nearest);
	return error_set(parser->error, "unknown option %s; see vmbpf --help-all", spelling);
}

static int take_letters(struct parser *parser, const char *argument)
{
	FOR_EACH_OPTION(spec)
		if (strcmp(spec->name, argument + 1) == 0)
			return error_set(parser->error, "unknown option %s; did you mean -%s?",
					 argument, argument);
	for (const char *letter = argument + 1; *letter; letter++) {
		const char spelling[] = { '-', *letter, '\0' };
		const struct option_spec *spec = option_table;

		while (spec->help && spec->letter != *letter)
			spec++;
		if (!spec->name)
			return error_set(parser->error, "unknown option %s; see vmbpf --help-all",
					 spelling);
		if (spec->value && letter[1])
			return take_option(parser, spec, spelling, letter + 1 + (letter[1] == '='));
		if (take_option(parser, spec, spelling, NULL))
			return -1;
	}
	return 0;
}

/* The first operand names the command, since a trace has no operands. */
static int take_operand(struct parser *parser, const char *argument)
{
	struct command_line *line = parser->line;

	if (line->command->name) {
		ARRAY_PUSH(&line->options.files, argument);
		return 0;
	}
	for (const struct command *command = parser->commands + 1; command->name; command++) {
		if (strcmp(command->name, argument) == 0) {
			line->command = command;
			return 0;
		}
	}
	return error_set(
		parser->error,
		"unknown command '%s'; use -p PID to trace a process, -- COMMAND to launch "
		"one, or replay FILE",
		argument);
}

static int take_arguments(struct parser *parser)
{
	while (*parser->next) {
		const char *argument = *parser->next++;
		int status;

		if (strcmp(argument, "--") == 0) {
			parser->line->options.launch = parser->next;
			break;
		}
		if (argument[0] != '-' || !argument[1])
			status = take_operand(parser, argument);
		else if (argument[1] == '-')
			status = take_long_option(parser, argument);
		else
			status = take_letters(parser, argument);
		if (status)
			return -1;
	}
	return 0;
}

static int check_uses(const struct parser *parser, struct error *error)
{
	const struct command *command = parser->line->command;

	ARRAY_FOR_EACH(given, &parser->line->given) {
		const struct command *owner = parser->commands;

		while (!((*given)->uses & owner->uses))
			owner++;
		if (!((*given)->uses & command->uses))
			return error_set(error, "%s has no use for --%s, which belongs to %s%s",
					 command->name ?: "a trace", (*given)->name,
					 owner->name ? "vmbpf " : "a trace", owner->name ?: "");
	}
	return 0;
}

static int check_report(const struct options *options, struct error *error)
{
	const struct filter *filter = &options->filter;

	if (filter->latency_ns.low > filter->latency_ns.high)
		return error_set(error,
				 "--min-latency is above --max-latency; nothing would match");
	if (filter->bytes.low > filter->bytes.high)
		return error_set(error, "--min-size is above --max-size; nothing would match");
	if (!options->interval.given || options->interval.ns)
		return 0;
	if (options->delta)
		return error_set(error, "--delta needs an interval; leave out -i 0");
	ARRAY_FOR_EACH(view, &options->live_views.views)
		if ((*view)->render)
			return error_set(error, "--live %s needs an interval; leave out -i 0",
					 (*view)->name);
	return 0;
}

int command_line_parse(struct command_line *line, const struct command *commands, char *const *argv,
		       struct error *error)
{
	struct parser parser = { line, commands, argv, error };
	struct options *options = &line->options;

	*line = (struct command_line){
		.command = commands,
		.options = { .stacks = STACKS_SAMPLED, .buffer_bytes = LIVE_DEFAULT_BUFFER },
	};
	if (take_arguments(&parser))
		return -1;
	if (options_ask_for_information(options))
		return 0;
	options->format = options->format ?: formats[0];
	options->filter.tids = options->tids.ids.items;
	options->filter.tid_count = options->tids.ids.count;
	options->filter.cpus = options->cpus.ids.items;
	options->filter.cpu_count = options->cpus.ids.count;
	if (check_uses(&parser, error) || check_report(options, error) ||
	    exports_settle(line, error))
		return -1;
	return line->command->check(line, error);
}

void command_line_clear(struct command_line *line)
{
	ARRAY_FREE(&line->given);
	options_clear(&line->options);
}
