/* A JSON array of objects as people save or paste it, read one object at a time. */
#pragma once

#include <json-c/json.h>

#include "base/input.h"

#define JSON_MAX_BYTES (256 * MIB)
#define JSON_MAX_RECORD_BYTES (16 * MIB)

/* Returns 0, or -1 with an error to which the file's name and the line are then added. */
typedef int json_visitor(void *context, json_object *record, struct error *error);

/* Only peeks. Text before the array, such as a prompt, is allowed if @key follows in quotes. */
bool json_array_recognise(struct input *input, const char *key);
int json_array_read(struct input *input, json_visitor *visit, void *context, struct error *error);
