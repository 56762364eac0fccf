/* Reads a file that is one JSON value, in any of the encodings that lines.h knows. */
#pragma once

#include <json-c/json_object.h>

#include "base/input.h"
#include "base/remarks.h"

#define JSON_DOCUMENT_MAX_BYTES (64 * MIB)

/* Fills @text with the document's start, without white space. It only peeks. */
void json_document_start(struct input *input, char *text, size_t size);

/*
 * Of nested objects that were cut off, it gives the complete ones, with a remark. The caller gives
 * the result to json_object_put().
 */
struct json_object *json_document_read(struct input *input, struct remarks *remarks,
				       struct error *error);
