/* The class, name, file and line of a Java method, from the JVM's memory. */
#pragma once

#include "base/cursor.h"
#include "symbols/jvm/tables.h"

/* HotSpot's own encoding of whole numbers, which changed in version 20. */
uint32_t jvm_read_number(const struct jvm_tables *tables, struct cursor *cursor);

/* The address of the method's first bytecode. */
uint64_t jvm_method_code(const struct jvm_tables *tables, uint64_t method);
/* For the bytecode at @index, or for none if that is negative. False if it is not a method. */
bool jvm_add_method(const struct jvm_tables *tables, uint64_t method, int64_t index,
		    struct code_description *code);
