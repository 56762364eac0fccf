/* Where HotSpot keeps things, by the tables that libjvm exports for debuggers. */
#pragma once

#include "symbols/frames/runtime.h"

/* Our name, the field's, and the classes that have had it. A static field gives its address. */
#define JVM_FIELDS(X)                                                                              \
	X(version, "_vm_major_version", "Abstract_VM_Version")                                     \
	X(heaps, "_heaps", "CodeCache")                                                            \
	X(code_low, "_low_bound", "CodeCache")                                                     \
	X(code_high, "_high_bound", "CodeCache")                                                   \
	X(array_length, "_len", "GrowableArrayBase")                                               \
	X(array_items, "_data", "GrowableArray<int>")                                              \
	X(heap_memory, "_memory", "CodeHeap")                                                      \
	X(heap_map, "_segmap", "CodeHeap")                                                         \
	X(heap_shift, "_log2_segment_size", "CodeHeap")                                            \
	X(space_low, "_low", "VirtualSpace")                                                       \
	X(space_high, "_high", "VirtualSpace")                                                     \
	X(blob_name, "_name", "CodeBlob")                                                          \
	X(blob_frame_words, "_frame_size", "CodeBlob")                                             \
	X(blob_frame_complete, "_frame_complete_offset", "CodeBlob")                               \
	X(blob_code, "_code_begin", "CodeBlob")                                                    \
	X(blob_code_offset, "_code_offset", "CodeBlob")                                            \
	X(blob_data_offset, "_data_offset", "CodeBlob")                                            \
	X(blob_mutable, "_mutable_data", "CodeBlob")                                               \
	X(blob_relocation_size, "_relocation_size", "CodeBlob")                                    \
	X(compiled_method, "_method", "CompiledMethod nmethod")                                    \
	X(compiled_scopes, "_scopes_data_begin", "CompiledMethod")                                 \
	X(compiled_immutable, "_immutable_data", "nmethod")                                        \
	X(compiled_scopes_offset, "_scopes_data_offset", "nmethod")                                \
	X(compiled_points_offset, "_scopes_pcs_offset", "nmethod")                                 \
	X(compiled_points_end, "_dependencies_offset", "nmethod")                                  \
	X(compiled_metadata_offset, "_metadata_offset", "nmethod")                                 \
	X(point_offset, "_pc_offset", "PcDesc")                                                    \
	X(point_scope, "_scope_decode_offset", "PcDesc")                                           \
	X(method_body, "_constMethod", "Method")                                                   \
	X(body_pool, "_constants", "ConstMethod")                                                  \
	X(body_name, "_name_index", "ConstMethod")                                                 \
	X(body_code_size, "_code_size", "ConstMethod")                                             \
	X(body_flags, "_flags _flags._flags", "ConstMethod")                                       \
	X(pool_class, "_pool_holder", "ConstantPool")                                              \
	X(pool_file, "_source_file_name_index", "ConstantPool")                                    \
	X(class_name, "_name", "Klass")                                                            \
	X(class_next, "_next_link", "Klass")                                                       \
	X(class_layout, "_layout_helper", "Klass")                                                 \
	X(class_pool, "_constants", "InstanceKlass")                                               \
	X(symbol_length, "_length", "Symbol")                                                      \
	X(symbol_text, "_body", "Symbol")                                                          \
	X(loaders, "_head", "ClassLoaderDataGraph")                                                \
	X(loader_classes, "_klasses", "ClassLoaderData")                                           \
	X(loader_next, "_next", "ClassLoaderData")                                                 \
	X(java_heap, "_collectedHeap", "Universe")                                                 \
	X(java_heap_reserved, "_reserved", "CollectedHeap")

/* Our name for the size of a type, and the type's. */
#define JVM_SIZES(X)                                                                               \
	X(block_size, "HeapBlock")                                                                 \
	X(point_size, "PcDesc") X(body_size, "ConstMethod") X(pool_size, "ConstantPool")

#define JVM_MEMBER(name, ...) uint64_t name;

/* What this version lacks is 0. */
struct jvm_tables {
	uint32_t pid;
	int32_t major;
	JVM_FIELDS(JVM_MEMBER)
	JVM_SIZES(JVM_MEMBER)
};

/* False if they are not there, or the library has yet to fill them in. */
bool jvm_tables_read(struct jvm_tables *tables, const struct candidate *library);
