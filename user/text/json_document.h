/* A JSON file as people save or paste it, read one record at a time. */
#pragma once

#include <json-c/json.h>

#include "base/input.h"

#define JSON_MAX_BYTES (256 * MIB)
#define JSON_MAX_RECORD_BYTES (16 * MIB)
#define JSON_MAX_LEVELS 2

/* What a kind of file looks like, and who takes its records. */
struct json_reader {
	const char *opening; /* its first two marks, such as "[{"; lines before those are ignored */
	unsigned levels;     /* of arrays or objects around each record */
	/*
	 * @keys are those of the objects around it, outermost first. A value that is not nested as
	 * deep has NULL for the rest. An error gets the file's name and the line added.
	 */
	int (*take)(void *context, const char *const keys[], json_object *record,
		    struct error *error);
	void *context;
};

enum json_ending {
	JSON_FAILED = -1,
	JSON_WHOLE,
	JSON_CUT_OFF,  /* the complete records have been taken */
	JSON_FOLLOWED, /* by more JSON */
};

/*
 * Peeks at the start of the document, which it gives without white space; "" if there is none. The
 * caller frees it. @after_text says whether other text came first.
 */
char *json_document_start(struct input *input, const char *opening, bool *after_text);

/* For any but JSON_WHOLE, @error says what is wrong, and where. */
enum json_ending json_document_read(struct input *input, const struct json_reader *reader,
				    struct error *error);
