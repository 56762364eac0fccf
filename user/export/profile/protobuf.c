#include "export/profile/protobuf.h"

#include <string.h>

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_SIZED = 2,
};

void protobuf_add_varint(struct protobuf *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		ARRAY_PUSH(&message->bytes, (uint8_t)(value | 0x80));
	ARRAY_PUSH(&message->bytes, (uint8_t)value);
}

void protobuf_add_number(struct protobuf *message, unsigned field, uint64_t value)
{
	protobuf_add_varint(message, field << 3 | WIRE_VARINT);
	protobuf_add_varint(message, value);
}

static void add_sized(struct protobuf *message, unsigned field, const uint8_t *bytes, size_t size)
{
	protobuf_add_varint(message, field << 3 | WIRE_SIZED);
	protobuf_add_varint(message, size);
	for (size_t i = 0; i < size; i++)
		ARRAY_PUSH(&message->bytes, bytes[i]);
}

void protobuf_add_text(struct protobuf *message, unsigned field, const char *text)
{
	add_sized(message, field, (const uint8_t *)text, strlen(text));
}

void protobuf_add_message(struct protobuf *message, unsigned field, struct protobuf *inner)
{
	add_sized(message, field, inner->bytes.items, inner->bytes.count);
	ARRAY_FREE(&inner->bytes);
}
