#include "capture/load/probe_request.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/cleanup.h"

#define KERNEL "kernel"

static bool is_operator_sign(const char *text, const char *at)
{
	const size_t keyword = strlen("operator");

	while (at > text && strchr("<=>-", at[-1]))
		at--;
	return (size_t)(at - text) >= keyword && strncmp(at - keyword, "operator", keyword) == 0;
}

/* The first of @stops outside brackets, or the end. The colons of "a::b" never stop it. */
static const char *find_outside_brackets(const char *text, const char *stops)
{
	const char *at = text;

	for (int depth = 0; *at; at++) {
		if (at[0] == ':' && at[1] == ':')
			at++;
		else if (!depth && strchr(stops, *at))
			break;
		else if (strchr("([{", *at) || (*at == '<' && !is_operator_sign(text, at)))
			depth++;
		else if (depth && strchr(")]}>", *at))
			depth--;
	}
	return at;
}

static char *copy_trimmed(const char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (start < end && isspace((unsigned char)end[-1]))
		end--;
	return xasprintf("%.*s", (int)(end - start), start);
}

/* Takes @text over. */
static struct probe_pattern parse_pattern(char *text, bool after_kernel)
{
	const char *colon = find_outside_brackets(text, ":");

	if (!*colon)
		return (struct probe_pattern){ text, .function = text,
					       .after_kernel = after_kernel };

	struct probe_pattern pattern = { text, .file = copy_trimmed(text, colon),
					 .function = colon + 1 + strspn(colon + 1, " \t") };

	if (strcmp(pattern.file, KERNEL) == 0) {
		free(pattern.file);
		pattern.file = NULL;
		pattern.kernel = true;
	}
	return pattern;
}

int probe_request_add(struct probe_request *request, const char *list, struct error *error)
{
	size_t count_before = request->patterns.count;
	bool after_kernel = false;

	for (const char *start = list, *end; *start; start = end + (*end != '\0')) {
		end = find_outside_brackets(start, ",\n");

		AUTO_FREE char *text = copy_trimmed(start, end);

		if (!*text)
			continue;
		if (request->patterns.count == MAX_PATTERNS)
			return error_set(error, "more than %d names; use a glob", MAX_PATTERNS);

		struct probe_pattern pattern = parse_pattern(xstrdup(text), after_kernel);

		ARRAY_PUSH(&request->patterns, pattern);
		if (!*pattern.function || (pattern.file && !*pattern.file))
			return error_set(error,
					 "'%s' lacks a part; give FUNCTION, FILE:FUNCTION or "
					 "kernel:FUNCTION",
					 text);
		after_kernel = pattern.kernel || pattern.after_kernel;
	}
	return request->patterns.count > count_before ? 0 : error_set(error, "the list is empty");
}

void probe_request_clear(struct probe_request *request)
{
	ARRAY_FOR_EACH(pattern, &request->patterns) {
		free(pattern->text);
		free(pattern->file);
	}
	ARRAY_FREE(&request->patterns);
}

/* Names such as "main.(*T).Run" and "operator[]" are meant as they stand. */
static bool matches(const char *glob, const char *name)
{
	return strcmp(glob, name) == 0 || (strpbrk(glob, "*?[\\") && fnmatch(glob, name, 0) == 0);
}

bool pattern_matches_file(const struct probe_pattern *pattern, const char *path)
{
	if (!pattern->file || matches(pattern->file, path))
		return true;

	AUTO_FREE char *real_path =
		strchr(pattern->file, '/') ? realpath(pattern->file, NULL) : NULL;
	AUTO_FREE char *stem = xasprintf("%s.*", pattern->file);

	return real_path ? strcmp(real_path, path) == 0
			 : matches(pattern->file, basename(path)) || matches(stem, basename(path));
}

/* Where the brackets that end @name open, or NULL. */
static const char *last_brackets(const char *name, char open, char close)
{
	const char *at = name + strlen(name);

	if (at == name || at[-1] != close)
		return NULL;
	for (int depth = 0; --at > name;) {
		depth += (*at == close) - (*at == open);
		if (!depth)
			return at;
	}
	return NULL;
}

bool pattern_matches_name(const struct probe_pattern *pattern, const char *name)
{
	if (matches(pattern->function, name))
		return true;

	const char *brackets = last_brackets(name, '<', '>') ?: last_brackets(name, '[', ']');

	if (!brackets)
		return false;

	AUTO_FREE char *shorter = copy_trimmed(name, brackets);
	const char *tag = strstr(shorter, "[abi:");

	if (tag)
		shorter[tag - shorter] = '\0';
	return matches(pattern->function, shorter);
}
