#include "text/json_document.h"

#include <ctype.h>
#include <json-c/json_tokener.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "text/lines.h"
#include "text/scan.h"

#define PREVIEW_BYTES (16 * KIB)

/* Gives a comment line or a Markdown fence as an empty line. */
static bool next_piece(struct lines *lines)
{
	bool starts_line = !lines->continues;

	if (!lines_next(lines))
		return false;
	if (!starts_line)
		return true;

	const char *text = as_written(lines->text);

	if (scan_literal(text, "```") || scan_literal(text, "//") || scan_literal(text, "#"))
		text = "";
	memmove(lines->text, text, strlen(text) + 1);
	return true;
}

void json_document_start(struct input *input, char *text, size_t size)
{
	struct lines lines;
	size_t length = 0;

	lines_init_preview(&lines, input, PREVIEW_BYTES);
	while (length + 1 < size && next_piece(&lines))
		for (const char *at = lines.text; *at && length + 1 < size; at++)
			if (!isspace((unsigned char)*at))
				text[length++] = *at;
	text[length] = '\0';
}

static char *read_text(struct input *input, struct error *error)
{
	struct lines lines;
	char *text = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&text, &length);

	if (!stream) {
		error_set_errno(error, "cannot read %s", input->name);
		return NULL;
	}
	lines_init(&lines, input);
	lines.in_pieces = true;
	while (ftell(stream) <= (long)JSON_DOCUMENT_MAX_BYTES && next_piece(&lines))
		fprintf(stream, "%s%s", lines.text, lines.continues ? "" : "\n");
	if (fclose(stream) == 0 && length <= JSON_DOCUMENT_MAX_BYTES)
		return text;
	free(text);
	error_set(error, "%s is larger than %s, the limit for JSON", input->name,
		  units_bytes(JSON_DOCUMENT_MAX_BYTES).text);
	return NULL;
}

static size_t line_at(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset; i++)
		line += text[i] == '\n';
	return line;
}

static bool wants_more(struct json_tokener *tokener)
{
	return json_tokener_get_error(tokener) == json_tokener_continue;
}

/* Parses up to the last closing brace, and supplies those that are missing. */
static struct json_object *parse_cut_text(struct json_tokener *tokener, const char *text)
{
	const char *last = strrchr(text, '}');
	struct json_object *value = NULL;

	json_tokener_reset(tokener);
	if (last)
		value = json_tokener_parse_ex(tokener, text, (int)(last + 1 - text));
	for (int i = 0; i < JSON_TOKENER_DEFAULT_DEPTH && wants_more(tokener); i++)
		value = json_tokener_parse_ex(tokener, "}", 1);
	return value;
}

static struct json_object *parse_text(struct json_tokener *tokener, const char *text,
				      const char *name, struct remarks *remarks,
				      struct error *error)
{
	struct json_object *value = json_tokener_parse_ex(tokener, text, (int)strlen(text));
	size_t end = json_tokener_get_parse_end(tokener);

	if (wants_more(tokener)) {
		value = parse_cut_text(tokener, text);
		if (value)
			remarks_add(remarks, "%s is cut off; showing what it has in full", name);
		else
			error_set(error, "%s is cut off; copy it again", name);
	} else if (!value) {
		error_set(error, "%s: line %zu is not valid JSON: %s", name, line_at(text, end),
			  json_tokener_error_desc(json_tokener_get_error(tokener)));
	} else if (text[end + strspn(text + end, " \t\n\x1a")]) {
		remarks_add(remarks, "%s: what follows the JSON value, from line %zu, is left out",
			    name, line_at(text, end));
	}
	return value;
}

struct json_object *json_document_read(struct input *input, struct remarks *remarks,
				       struct error *error)
{
	AUTO_FREE char *text = read_text(input, error);
	struct json_tokener *tokener = text ? json_tokener_new() : NULL;

	if (!tokener) {
		if (text)
			error_set_errno(error, "cannot read %s", input->name);
		return NULL;
	}

	struct json_object *value = parse_text(tokener, text, input->name, remarks, error);

	json_tokener_free(tokener);
	return value;
}
