/* Writes the two wire types of Protocol Buffers that a pprof profile needs. */
#pragma once

#include <stdint.h>

#include "base/array.h"

/* A zeroed message is empty. */
struct protobuf {
	ARRAY(uint8_t) bytes;
};

/* A number without a field, as an item of a packed list. */
void protobuf_add_varint(struct protobuf *message, uint64_t value);
void protobuf_add_number(struct protobuf *message, unsigned field, uint64_t value);
void protobuf_add_text(struct protobuf *message, unsigned field, const char *text);
/* Moves @inner, a message or a packed list, into a field. */
void protobuf_add_message(struct protobuf *message, unsigned field, struct protobuf *inner);
