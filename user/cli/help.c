#include "cli/help.h"

#include <string.h>

#include "base/cleanup.h"
#include "cli/commands.h"

#define HELP_WIDTH 80
#define TERM_WIDTH 24
#define VIEW_NAME_WIDTH 14

static const char examples[] =
	"vmbpf traces the memory and I/O of Linux processes.\n"
	"\n"
	"  vmbpf -p 1234                   watch a running process; Ctrl-C for the report\n"
	"  vmbpf -- make -j8               launch a command and trace all that it starts\n"
	"  vmbpf -p 1234 -d 1m -o a.vmb    record a minute\n"
	"  vmbpf replay a.vmb --view io    ask the recording, without privileges\n";

static void print_entry(FILE *out, const char *term, int term_width, const char *text)
{
	int room = HELP_WIDTH - term_width - 2;

	if ((int)strlen(term) > term_width) {
		fprintf(out, "%s\n", term);
		term = "";
	}
	for (; *text; term = "") {
		int length = (int)strlen(text);

		if (length > room)
			for (length = room; text[length] != ' ';)
				length--;
		fprintf(out, "%-*s  %.*s\n", term_width, term, length, text);
		text += length + (text[length] == ' ');
	}
}

static void print_option(FILE *out, const struct option_spec *spec)
{
	const char letter[] = { '-', spec->letter, ',', '\0' };
	AUTO_FREE char *term = xasprintf("  %3s --%s %s", spec->letter ? letter : "", spec->name,
					 spec->value ? spec->value : "");
	AUTO_FREE char *choices = spec->choices ? choices_join(spec->choices) : NULL;
	AUTO_FREE char *text =
		choices ? xasprintf("%s %s", spec->help, choices) : xstrdup(spec->help);

	print_entry(out, term, TERM_WIDTH, text);
}

static void print_brief(FILE *out)
{
	AUTO_FREE char *names = choices_join(view_names);

	fputs("\n", out);
	FOR_EACH_OPTION(spec)
		if (spec->uses & BRIEF)
			print_option(out, spec);
	fputs("\n", out);
	print_entry(out, "Views:", (int)strlen("Views:"), names);
	fputs("Also:   vmbpf ", out);
	for (const struct command *command = commands + 1; command->run; command++)
		fprintf(out, "%s%s", command->name, command[1].run ? ", " : "");
	fputs("; each has --help; --help-all\n", out);
}

static void print_all(FILE *out)
{
	fputs("\nUsage\n", out);
	for (const struct command *command = commands; command->run; command++)
		fputs(command->synopsis, out);
	for (const struct option_spec *spec = option_table; spec->help; spec++)
		if (spec->name)
			print_option(out, spec);
		else
			fprintf(out, "\n%s\n", spec->help);
	fputs("\nViews\n", out);
	for (const struct view *const *view = views; *view; view++) {
		AUTO_FREE char *term = xasprintf("  %s", (*view)->name);

		print_entry(out, term, VIEW_NAME_WIDTH, (*view)->summary);
	}
}

/* A replay takes the options of a capture only to ignore them. */
static bool is_for(const struct option_spec *spec, const struct command *command)
{
	bool only_tolerated =
		command->uses == FOR_REPLAY && (spec->uses & (FOR_TOP | FOR_DIFF)) == FOR_TOP_LIVE;

	return spec->uses & command->uses && !only_tolerated;
}

static void print_command(FILE *out, const struct command *command)
{
	const char *section = NULL;

	fprintf(out, "%s\nUsage\n%s", command->introduction, command->synopsis);
	for (const struct option_spec *spec = option_table; spec->help; spec++) {
		if (!spec->name) {
			section = spec->help;
		} else if (is_for(spec, command)) {
			if (section)
				fprintf(out, "\n%s\n", section);
			section = NULL;
			print_option(out, spec);
		}
	}
}

void help_print(FILE *out, const struct command *command, bool all)
{
	if (!all && command->introduction) {
		print_command(out, command);
		return;
	}
	fputs(examples, out);
	if (all)
		print_all(out);
	else
		print_brief(out);
}
