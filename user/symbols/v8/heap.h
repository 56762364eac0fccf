/*
 * Reading V8's heap, by the constants that Node.js exports for debuggers. The collector moves
 * objects at any time, so each is checked for its type before it is believed.
 */
#pragma once

#include "symbols/frames/runtime.h"

/* Our name, and how the symbol's starts after "v8dbg_": versions differ in the rest. */
#define V8_CONSTANTS(X)                                                                            \
	X(map_type, "class_Map__instance_type__")                                                  \
	X(function_shared, "class_JSFunction__shared__")                                           \
	X(shared_name, "class_SharedFunctionInfo__name_or_scope_info__")                           \
	X(shared_script, "class_SharedFunctionInfo__script")                                       \
	X(script_name, "class_Script__name__")                                                     \
	X(script_source, "class_Script__source__")                                                 \
	X(bytecode_start, "class_BytecodeArray__data__")                                           \
	X(bytecode_wrapper, "class_BytecodeArray__wrapper__")                                      \
	X(old_code_start, "class_Code__instruction_start__uintptr_t")                              \
	X(code_flags, "class_Code__flags__")                                                       \
	X(code_size, "class_Code__instruction_size__")                                             \
	X(kind_mask, "CodeKindFieldMask")                                                          \
	X(baseline_kind, "CodeKindBaseline")                                                       \
	X(literals_index, "DeoptimizationDataLiteralArrayIndex")                                   \
	X(shared_index, "DeoptimizationDataSharedFunctionInfoIndex")                               \
	X(wrapped_shared_index, "DeoptimizationDataWrappedSharedFunctionInfoIndex")                \
	X(inlinings_index, "DeoptimizationDataInliningPositionsIndex")                             \
	X(first_other_type, "FirstNonstringType")                                                  \
	X(shared_type, "type_SharedFunctionInfo__")                                                \
	X(scope_type, "type_ScopeInfo__")                                                          \
	X(script_type, "type_Script__")                                                            \
	X(bytecode_type, "type_BytecodeArray__")                                                   \
	X(code_type, "type_Code__")                                                                \
	X(stream_type, "type_InstructionStream__")                                                 \
	X(array_type, "type_FixedArray__")                                                         \
	X(protected_array_type, "type_ProtectedFixedArray__")                                      \
	X(trusted_array_type, "type_TrustedFixedArray__")                                          \
	X(bytes_type, "type_ByteArray__")                                                          \
	X(trusted_bytes_type, "type_TrustedByteArray__")                                           \
	X(small_integer_shift, "SmiShiftSize")

#define V8_MEMBER(name, ...) int32_t name;
#define V8_WORD 8

/* What this version lacks is 0. */
struct v8_heap {
	uint32_t pid;
	int32_t major;
	V8_CONSTANTS(V8_MEMBER)
	uint8_t *bytecode_sizes; /* for each of three widths of operands; or NULL */
	size_t bytecode_count;
};

/* Returns NULL, or why the heap cannot be read. It needs v8_heap_deinit() either way. */
const char *v8_heap_init(struct v8_heap *heap, const struct candidate *library);
void v8_heap_deinit(struct v8_heap *heap);

static inline bool v8_is_object(uint64_t value)
{
	return value & 1;
}

static inline int32_t v8_integer(uint64_t value)
{
	return (int32_t)(value >> 32);
}

/* The word @offset bytes into an object, which may be a weak reference. */
uint64_t v8_field(const struct v8_heap *heap, uint64_t object, int64_t offset);
/* Of an array; 0 if it is not that long. */
uint64_t v8_item(const struct v8_heap *heap, uint64_t array, int64_t index);
/* Where the collector has moved it, for as long as its old place says so; or else @object. */
uint64_t v8_current(const struct v8_heap *heap, uint64_t object);
/* -1 if it is no object. */
int32_t v8_type(const struct v8_heap *heap, uint64_t object);
bool v8_is_string(const struct v8_heap *heap, uint64_t object);

/* An array of bytes, to be freed; NULL if it is none. */
uint8_t *v8_bytes(const struct v8_heap *heap, uint64_t array, size_t *size);

typedef ARRAY(uint16_t) v8_text;

/* Appends a string's UTF-16 units, up to @limit in all. False if it cannot be read that far. */
bool v8_read_string(const struct v8_heap *heap, uint64_t string, size_t limit, v8_text *text);
/* The start of one as UTF-8, to be freed; "" if it is none. */
char *v8_name(const struct v8_heap *heap, uint64_t string);
