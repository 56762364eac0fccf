/* The input damages V8's constants, and a function with a frame in each of its four tiers. */
#include <string.h>

#include "harness.h"
#include "symbols/v8/heap.h"
#include "symbols/v8/v8.h"
#include "trial.h"

#define INTEGER(value) ((uint64_t)(value) << 32)
#define OBJECT(type, ...) (WORDS(put_map(type), __VA_ARGS__) + 1)
#define ARRAY_OF(...)                                                                              \
	OBJECT(layout.array_type, INTEGER(ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ }))), __VA_ARGS__)
#define BYTE_ARRAY(...) put_bytes((uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))
#define CODE_BYTES 16
#define RETURN_OFFSET 8
#define CALL 0xe8000000 /* three bytes in */

enum {
	FLAT_STRING = 8,
	JOINED_STRING,
	SLICED_STRING = 11,
	BASELINE = 10,
	MAGLEV,
	TURBOFAN
};

/* The offsets that the objects below follow. */
static const struct v8_heap layout = {
	.major = 13,
	.map_type = 8,
	.function_shared = 24,
	.shared_name = 16,
	.shared_script = 24,
	.script_source = 8,
	.script_name = 16,
	.bytecode_start = 32,
	.bytecode_wrapper = 16,
	.code_flags = 32,
	.code_size = 36,
	.kind_mask = 15,
	.baseline_kind = BASELINE,
	.literals_index = 3,
	.wrapped_shared_index = 7,
	.inlinings_index = 8,
	.first_other_type = 128,
	.shared_type = 129,
	.scope_type = 130,
	.script_type = 131,
	.bytecode_type = 132,
	.code_type = 133,
	.stream_type = 134,
	.array_type = 135,
	.bytes_type = 136,
	.small_integer_shift = 31,
};

static uint64_t map_of_maps;

static uint64_t put_map(int32_t type)
{
	return WORDS(map_of_maps, type) + 1;
}

static uint64_t put_bytes(const uint8_t *bytes, size_t size)
{
	uint64_t array = OBJECT(layout.bytes_type, INTEGER(size));

	made_up_put(bytes, size);
	return array;
}

static uint64_t put_string(const char *text)
{
	uint64_t string = OBJECT(FLAT_STRING, INTEGER(strlen(text)));

	made_up_text(text);
	return string;
}

/* Each of its characters is on a line of its own. */
static uint64_t put_shared(uint64_t bytecodes)
{
	uint64_t part = put_string("\n\n\n\n");
	uint64_t source = OBJECT(JOINED_STRING, INTEGER(6), part,
				 OBJECT(SLICED_STRING, INTEGER(2), part, INTEGER(1)));
	uint64_t script =
		OBJECT(layout.script_type, source, put_string("a.js"), 0, 0, 0, 0, 0, INTEGER(1));

	return OBJECT(layout.shared_type, bytecodes,
		      OBJECT(layout.scope_type, 0, 0, 0, 0, put_string("f")), script);
}

/* Returns an address that a call in it returns to. One safepoint, with exit 0, follows the code. */
static uint64_t put_code(uint64_t kind, uint64_t source, uint64_t table)
{
	uint64_t code = OBJECT(layout.code_type, source, table, 0, INTEGER(CODE_BYTES) | kind);
	uint64_t start = OBJECT(layout.stream_type, code, CALL, 0, INTEGER(1), 0x91,
				0x0100 | RETURN_OFFSET) +
			 15;

	made_up_set(code - 1 + 24, start);
	return start + RETURN_OFFSET;
}

/* The function is inlined into itself. Exit 0 repeats the first frame of an earlier translation. */
static uint64_t put_inlinings(uint64_t shared, uint64_t bytecodes)
{
	uint64_t translations =
		BYTE_ARRAY(14, 0, 2, 2, 1, 0, 0, 0, 0, 14, 9, 4, 4, 46, 1, 4, 0, 0, 0);
	uint64_t calls = BYTE_ARRAY(4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

	return ARRAY_OF(translations, 0, ARRAY_OF(bytecodes), ARRAY_OF(shared), 0, 0, 0, shared,
			calls, 0, 0, 0, 0, INTEGER(9), 0);
}

static void put_constants(void)
{
#define EXPORT(member, start) made_up_export("v8dbg_" start, made_up_put(&layout.member, 4), 4);
	V8_CONSTANTS(EXPORT)
	made_up_export("_ZN2v88internal7Version6major_E", made_up_put(&layout.major, 4), 4);
	made_up_export("_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE",
		       BYTES(1, 1, 1, 1, 2, 1, 1, 1, 1, 3, 1, 1, 1, 1, 5), 15);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct trial trial;

	made_up_begin();
	map_of_maps = WORDS(0) + 1;
	made_up_set(map_of_maps - 1, map_of_maps);

	/* Two bytecodes, at characters 0 and 2. */
	uint64_t bytecodes =
		OBJECT(layout.bytecode_type, INTEGER(4), 0, BYTE_ARRAY(2, 4, 4, 8), 0x00040004);
	uint64_t shared = put_shared(bytecodes);
	uint64_t inlinings = put_inlinings(shared, bytecodes);
	uint64_t frame = WORDS(0, 0, 0, INTEGER(layout.bytecode_start - 1), bytecodes, 0,
			       OBJECT(200, 0, 0, shared), shared) +
			 64;
	const uint64_t addresses[] = {
		2, /* the interpreter's */
		put_code(BASELINE, bytecodes, BYTE_ARRAY(1, 2, 9)),
		put_code(MAGLEV, inlinings, 0),
		put_code(TURBOFAN, inlinings, BYTE_ARRAY(2, 0x90, 0x80, 0x80, 0x80, 0x10)),
	};

	put_constants();
	if (trial_begin(&trial, &v8_runtime, "libnode.so", made_up_damage(data, size)))
		for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
			trial_name(&trial, (struct stack_image){ .ip = addresses[i] }, frame);
	trial_end(&trial, "f (a.js):1 f (a.js):3 f (a.js):3 f (a.js):1 f (a.js):4 f (a.js):2 ");
	return 0;
}
