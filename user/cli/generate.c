#include "cli/generate.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/embed.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/options/list_values.h"

EMBED_TEXT("manual_template", "packaging/vmbpf.8");
EMBED_TEXT("bash_template", "packaging/vmbpf.bash");
EMBED_TEXT("zsh_template", "packaging/vmbpf.zsh");
extern const char manual_template[], bash_template[], zsh_template[];

static void put_roff(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	for (; *text; text++)
		if (*text == '-')
			fputs("\\-", out);
		else if (*text == '\\')
			fputs("\\e", out);
		else
			fputc(*text, out);
	fputs(after, out);
}

static void put_version(FILE *out)
{
	fputs(VMBPF_VERSION, out);
}

/* Without the remarks that --help-all has beside some. */
static void put_synopses(FILE *out)
{
	for (const struct command *command = commands; command->run; command++) {
		AUTO_FREE char *lines = xstrdup(command->synopsis);

		for (char *rest = lines, *line; *(line = strsep(&rest, "\n"));) {
			line += strspn(line, " ");
			*(strstr(line, "  ") ?: strchr(line, '\0')) = '\0';
			put_roff(out, "", line, "\n");
		}
	}
}

static void put_manual_option(FILE *out, const struct option_spec *spec)
{
	AUTO_FREE char *choices = spec->choices ? choices_join(spec->choices) : NULL;

	fputs(".TP\n", out);
	if (spec->letter)
		fprintf(out, "\\fB\\-%c\\fR, ", spec->letter);
	put_roff(out, "\\fB\\-\\-", spec->name, "\\fR");
	if (spec->value)
		put_roff(out, " \\fI", spec->value, "\\fR");
	put_roff(out, "\n\\&", spec->help, "\n");
	if (choices)
		put_roff(out, "", choices, "\n");
}

static void put_manual_options(FILE *out)
{
	for (const struct option_spec *spec = option_table; spec->help; spec++)
		if (spec->name)
			put_manual_option(out, spec);
		else
			fprintf(out, ".SS %s\n", spec->help);
}

static void put_manual_views(FILE *out)
{
	for (const struct view *const *view = views; *view; view++) {
		put_roff(out, ".TP 14\n.B ", (*view)->name, "\n");
		put_roff(out, "\\&", (*view)->summary, "\n");
	}
}

static void put_commands(FILE *out)
{
	for (const struct command *command = commands + 1; command->run; command++)
		fprintf(out, "%s%s", command->name, command[1].run ? " " : "");
}

static void put_choices(FILE *out, const struct option_spec *spec)
{
	name_list *names = spec->read == read_views    ? view_names
			   : spec->read == read_moment ? peak_names
						       : spec->choices;

	for (size_t i = 0; names && names(i); i++)
		fprintf(out, "%s%s", i ? " " : "", names(i));
}

/* 'name|letter|value|choices|commands|help', quoted for either shell. */
static void put_shell_option(FILE *out, const struct option_spec *spec)
{
	fprintf(out, "\t\t'%s|%.1s|%s|", spec->name, &spec->letter, spec->value ?: "");
	put_choices(out, spec);
	fputs("| ", out);
	for (const struct command *command = commands; command->run; command++)
		if (spec->uses & command->uses)
			fprintf(out, "%s ", command->name ?: "trace");
	fputc('|', out);
	for (const char *letter = spec->help; *letter; letter++)
		if (*letter == '\'')
			fputs("'\\''", out);
		else
			fputc(*letter, out);
	fputs("'\n", out);
}

static void put_shell_options(FILE *out)
{
	FOR_EACH_OPTION(spec)
		put_shell_option(out, spec);
}

/* Returns the length of the placeholder that @text starts with, or 0. */
static size_t fill_placeholder(FILE *out, const char *text)
{
	static const struct {
		const char *name;
		void (*put)(FILE *out);
	} placeholders[] = {
		{ "@VERSION@", put_version },          { "@SYNOPSES@\n", put_synopses },
		{ "@OPTIONS@\n", put_manual_options }, { "@VIEWS@\n", put_manual_views },
		{ "@COMMANDS@", put_commands },        { "@RECORDS@\n", put_shell_options },
	};

	for (size_t i = 0; i < ARRAY_SIZE(placeholders); i++) {
		if (strncmp(text, placeholders[i].name, strlen(placeholders[i].name)) == 0) {
			placeholders[i].put(out);
			return strlen(placeholders[i].name);
		}
	}
	return 0;
}

void generate(FILE *out, const char *name)
{
	const char *at = strcmp(name, "man") == 0    ? manual_template
			 : strcmp(name, "bash") == 0 ? bash_template
						     : zsh_template;

	while (*at) {
		size_t filled = fill_placeholder(out, at);

		if (!filled)
			fputc(*at, out);
		at += filled ?: 1;
	}
}
