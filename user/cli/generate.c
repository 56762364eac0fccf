#include "cli/generate.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/embed.h"
#include "cli/command.h"
#include "cli/options/list_values.h"
#include "cli/options/option_table.h"

EMBED_TEXT("manual_template", "packaging/vmbpf.8");
EMBED_TEXT("bash_template", "packaging/vmbpf.bash");
EMBED_TEXT("zsh_template", "packaging/vmbpf.zsh");
extern const char manual_template[], bash_template[], zsh_template[];

static const struct generated {
	const char *name, *template;
} files[] = {
	{ "man", manual_template },
	{ "bash", bash_template },
	{ "zsh", zsh_template },
};

const char *generated_names(size_t index)
{
	return index < ARRAY_SIZE(files) ? files[index].name : NULL;
}

int read_generated(void *field, const char *text, struct error *error)
{
	int index = choices_find(generated_names, "file", text, error);

	if (index < 0)
		return -1;
	*(const struct generated **)field = &files[index];
	return 0;
}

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
	for (const struct command *const *command = commands; *command; command++) {
		AUTO_FREE char *lines = xstrdup((*command)->synopsis);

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
	for (const struct option_section *section = option_sections; section->title; section++) {
		fprintf(out, ".SS %s\n", section->title);
		for (const struct option_spec *spec = option_table; spec->name; spec++)
			if (spec->group == section->group)
				put_manual_option(out, spec);
	}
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
	for (const struct command *const *command = commands + 1; *command; command++)
		fprintf(out, "%s%s", (*command)->name, command[1] ? " " : "");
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
	for (const struct command *const *command = commands; *command; command++)
		if (spec->group & ((*command)->groups | GROUP_HELP))
			fprintf(out, "%s ", (*command)->name ?: "trace");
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
	for (const struct option_spec *spec = option_table; spec->name; spec++)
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

void generate(FILE *out, const struct generated *what)
{
	for (const char *at = what->template; *at;) {
		size_t filled = fill_placeholder(out, at);

		if (!filled)
			fputc(*at, out);
		at += filled ?: 1;
	}
}
