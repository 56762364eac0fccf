#include "import/snapshot/memgraph_json.h"

#include <iconv.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "text/lines.h"

#define PREVIEW_BYTES (16 * KIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* As terminated UTF-8, to be freed. It ends at whatever is not valid UTF-16. */
static char *decode(struct input *input, struct cursor bytes)
{
	AUTO_FREE struct lines *sample = NEW(struct lines);
	size_t size = cursor_left(&bytes), room = size + size / 2;
	char *text = xcalloc(room + 1, 1);
	char *from = (char *)bytes.at, *to = text;

	lines_init_preview(sample, input, MIN(size, PREVIEW_BYTES));
	if (sample->encoding == ENCODING_BYTES)
		return size ? memcpy(text, from, size) : text;

	iconv_t converter = iconv_open(
		"UTF-8", sample->encoding == ENCODING_UTF16_BIG ? "UTF-16BE" : "UTF-16LE");

	if ((intptr_t)converter != -1) {
		iconv(converter, &from, &size, &to, &room);
		iconv_close(converter);
	}
	return text;
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Web pages and chat programs indent with no-break spaces. No JSON string spans lines. */
static void clean_indentation(char *text)
{
	while (*text) {
		size_t length = starts_with(text, BYTE_ORDER_MARK)  ? strlen(BYTE_ORDER_MARK)
				: starts_with(text, NO_BREAK_SPACE) ? strlen(NO_BREAK_SPACE)
								    : *text == '>';

		memset(text, ' ', length);
		text += strchr(" \t\r\n", *text) ? 1 : strcspn(text, "\r\n");
	}
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* The first line that opens an array of objects, or NULL. */
static const char *find_array(const char *text)
{
	for (; *(text = skip_blanks(text)); text += strcspn(text, "\r\n"))
		if (*text == '[' && strchr("{]", *skip_blanks(text + 1)))
			return text;
	return NULL;
}

bool json_array_recognise(struct input *input, const char *key)
{
	struct cursor head = input_peek(input, PREVIEW_BYTES);
	AUTO_FREE char *text =
		decode(input, cursor_take(&head, MIN(cursor_left(&head), PREVIEW_BYTES)));

	clean_indentation(text);

	const char *array = find_array(text);

	return array && (array == skip_blanks(text) || strstr(array, key));
}

struct parser {
	const char *at, *end;
	json_tokener *tokener;
	json_visitor *visit;
	void *context;
};

static int take_record(struct parser *parser, struct error *error)
{
	size_t left = parser->end - parser->at;

	if (*parser->at != '{')
		return error_set(error, "expected a record, which starts with {");
	json_tokener_reset(parser->tokener);

	json_object *record = json_tokener_parse_ex(parser->tokener, parser->at,
						    (int)MIN(left, JSON_MAX_RECORD_BYTES));
	enum json_tokener_error problem = json_tokener_get_error(parser->tokener);

	if (problem == json_tokener_continue && left > JSON_MAX_RECORD_BYTES)
		return error_set(error, "the record is larger than the limit of %s",
				 units_bytes(JSON_MAX_RECORD_BYTES).text);

	int status = record ? parser->visit(parser->context, record, error) : 0;

	json_object_put(record);
	if (!status)
		parser->at += json_tokener_get_parse_end(parser->tokener);
	if (!record && problem != json_tokener_continue)
		return error_set(error, "malformed JSON (%s)", json_tokener_error_desc(problem));
	return status;
}

static int take_array(struct parser *parser, struct error *error)
{
	/* Each turn starts at the bracket or at a comma. */
	do {
		parser->at = skip_blanks(parser->at + 1);
		if (*parser->at && *parser->at != ']' && take_record(parser, error))
			return -1;
		parser->at = skip_blanks(parser->at);
	} while (*parser->at == ',');
	if (!*parser->at)
		return error_set(error, "the JSON is cut off; copy all of it, up to its last ]");
	if (*parser->at != ']')
		return error_set(error, "malformed JSON (expected a comma or ] after a record)");
	parser->at = strchrnul(parser->at, '{');
	return *parser->at ? error_set(error, "a record follows the array; give one array") : 0;
}

static size_t line_of(const char *text, const char *at)
{
	char ending = strchr(text, '\n') ? '\n' : '\r';
	size_t line = 1;

	for (; text < at; text++)
		line += *text == ending;
	return line;
}

int json_array_read(struct input *input, json_visitor *visit, void *context, struct error *error)
{
	struct cursor bytes = input_peek(input, PREVIEW_BYTES);

	for (size_t wanted = PREVIEW_BYTES; cursor_left(&bytes) >= wanted;) {
		if (wanted > JSON_MAX_BYTES)
			return error_set(error, "%s is larger than the limit of %s for JSON",
					 input->name, units_bytes(JSON_MAX_BYTES).text);
		wanted = MIN(2 * wanted, JSON_MAX_BYTES + 1);
		bytes = input_peek(input, wanted);
	}

	AUTO_FREE char *text = decode(input, bytes);

	clean_indentation(text);

	struct parser parser = { find_array(text), text + strlen(text), NULL, visit, context };

	if (!parser.at)
		return error_set(error, "%s holds no JSON array of records", input->name);
	parser.tokener = json_tokener_new();

	int status = take_array(&parser, error);

	json_tokener_free(parser.tokener);
	if (status)
		error_set(error, "%s, line %zu: %s", input->name, line_of(text, parser.at),
			  error->message);
	return status;
}
