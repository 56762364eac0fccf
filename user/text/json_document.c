#include "text/json_document.h"

#include "base/array.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "text/lines.h"
#include "text/scan.h"

#define PREVIEW_BYTES (16 * KIB)
#define WHITE_SPACE " \t\r\n\f"

struct walk {
	const struct json_reader *reader;
	const char *at, *end;
	json_tokener *tokener;
	const char *keys[JSON_MAX_LEVELS];
	struct error *error;
};

/* Joins the lines, with comments as empty ones. NULL past the limit. */
static char *read_text(struct lines *lines)
{
	ARRAY(char) text = { 0 };

	lines->in_pieces = true;
	for (bool starts_line = true; text.count <= JSON_MAX_BYTES && lines_next(lines);
	     starts_line = !lines->continues) {
		const char *piece = starts_line ? skip_blanks(lines->text) : lines->text;
		bool is_comment = starts_line && (*piece == '#' || scan_literal(piece, "//"));
		size_t length = is_comment ? 0 : strlen(piece);

		while (!text.items || text.capacity < text.count + length + 2)
			text.items = array_make_room(text.items, text.capacity, &text.capacity, 1);
		memcpy(text.items + text.count, piece, length);
		text.count += length;
		if (!lines->continues)
			text.items[text.count++] = '\n';
	}
	if (text.count > JSON_MAX_BYTES) {
		ARRAY_FREE(&text);
		return NULL;
	}
	ARRAY_PUSH(&text, '\0');
	return text.items;
}

static const char *skip_space(const char *text)
{
	while (*text && (strchr(WHITE_SPACE, *text) || is_no_break_space(text)))
		text += is_no_break_space(text) ? 2 : 1;
	return text;
}

/* The first line that starts with the marks of @opening, or with an empty document; or the end. */
static const char *find_start(const char *text, const char *opening)
{
	for (; *(text = skip_space(text)); text += strcspn(text, "\n")) {
		char second = *skip_space(text + 1);

		if (*text == opening[0] && (second == opening[1] || second == ']' || !second))
			break;
	}
	return text;
}

char *json_document_start(struct input *input, const char *opening, bool *after_text)
{
	AUTO_FREE struct lines *lines = NEW(struct lines);

	lines_init_preview(lines, input, PREVIEW_BYTES);

	char *text = read_text(lines);
	const char *at = find_start(text, opening);
	char *out = text;

	*after_text = at != skip_space(text);
	while (*(at = skip_space(at)))
		*out++ = *at++;
	*out = '\0';
	return text;
}

static enum json_ending malformed(const struct walk *walk, const char *problem)
{
	if (*walk->at)
		return error_set(walk->error, "malformed JSON (%s)", problem);
	error_set(walk->error, "the JSON is cut off; copy all of it");
	return JSON_CUT_OFF;
}

/* Parses the value at hand. It is the caller's to put, and to pass by @length. */
static enum json_ending parse(struct walk *walk, json_object **value, size_t *length)
{
	size_t left = walk->end - walk->at;

	json_tokener_reset(walk->tokener);
	*value = json_tokener_parse_ex(walk->tokener, walk->at,
				       (int)MIN(left, JSON_MAX_RECORD_BYTES));
	*length = json_tokener_get_parse_end(walk->tokener);

	enum json_tokener_error problem = json_tokener_get_error(walk->tokener);

	if (problem == json_tokener_continue && left > JSON_MAX_RECORD_BYTES)
		return error_set(walk->error, "the record is larger than the limit of %s",
				 units_bytes(JSON_MAX_RECORD_BYTES).text);
	/* json-c has no error of its own for a failed allocation. */
	if (problem == json_tokener_success && !*value && strncasecmp(walk->at, "null", 4) != 0)
		return error_set(walk->error, "out of memory");
	if (problem == json_tokener_success)
		return JSON_WHOLE;
	walk->at += problem == json_tokener_continue ? left : *length;
	return malformed(walk, json_tokener_error_desc(problem));
}

static enum json_ending take_record(struct walk *walk)
{
	json_object *record;
	size_t length;
	enum json_ending ending = parse(walk, &record, &length);

	ending = ending
			 ?: walk->reader->take(walk->reader->context, walk->keys, record,
					       walk->error);
	json_object_put(record);
	walk->at += ending ? 0 : length;
	return ending;
}

static enum json_ending take_value(struct walk *walk, unsigned level);

/* NOLINTNEXTLINE(misc-no-recursion): JSON_MAX_LEVELS deep */
static enum json_ending take_member(struct walk *walk, unsigned level)
{
	json_object *key;
	size_t length;
	enum json_ending ending = parse(walk, &key, &length);

	if (!ending) {
		walk->at = skip_space(walk->at + length);
		ending = *walk->at == ':' ? JSON_WHOLE
					  : malformed(walk, "expected a key and a colon");
	}
	if (!ending) {
		walk->at = skip_space(walk->at + 1);
		walk->keys[level] = json_object_get_string(key) ?: "";
		ending = take_value(walk, level + 1);
		walk->keys[level] = NULL;
	}
	json_object_put(key);
	return ending;
}

/* NOLINTNEXTLINE(misc-no-recursion): JSON_MAX_LEVELS deep */
static enum json_ending take_value(struct walk *walk, unsigned level)
{
	char closing = *walk->reader->opening == '[' ? ']' : '}';

	if (level == walk->reader->levels || *walk->at != *walk->reader->opening)
		return take_record(walk);
	/* Each turn starts at the bracket or at a comma. */
	do {
		enum json_ending ending = JSON_WHOLE;

		walk->at = skip_space(walk->at + 1);
		if (*walk->at && *walk->at != closing)
			ending = closing == ']' ? take_value(walk, level + 1)
						: take_member(walk, level);
		if (ending)
			return ending;
		walk->at = skip_space(walk->at);
	} while (*walk->at == ',');
	if (*walk->at != closing)
		return malformed(walk, "expected a comma or a closing bracket after a record");
	walk->at++;
	return JSON_WHOLE;
}

static size_t line_of(const char *text, const char *at)
{
	size_t line = 1;

	for (; text < at && text[1]; text++)
		line += *text == '\n';
	return line;
}

enum json_ending json_document_read(struct input *input, const struct json_reader *reader,
				    struct error *error)
{
	AUTO_FREE struct lines *lines = NEW(struct lines);

	lines_init(lines, input);

	AUTO_FREE char *text = input->size > 2 * JSON_MAX_BYTES ? NULL : read_text(lines);

	if (!text)
		return error_set(error, "%s is larger than the limit of %s for JSON", input->name,
				 units_bytes(JSON_MAX_BYTES).text);

	struct walk walk = { reader, find_start(text, reader->opening), text + strlen(text),
			     json_tokener_new(), .error = error };

	if (!walk.tokener)
		return error_set_errno(error, "cannot read %s", input->name);

	enum json_ending ending = take_value(&walk, 0);

	json_tokener_free(walk.tokener);
	if (!ending && *(walk.at = strchrnul(walk.at, '{'))) {
		error_set(error, "more JSON follows the document; give one at a time");
		ending = JSON_FOLLOWED;
	}
	if (ending)
		error_set(error, "%s, line %zu: %s", input->name, line_of(text, walk.at),
			  error->message);
	return ending;
}
