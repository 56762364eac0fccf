/* The JVM's generated code: which piece holds an address, and which methods were compiled into it.
 */
#pragma once

#include "symbols/jvm/tables.h"

/* The interpreter's, whose frames say themselves which method they are in. */
#define JVM_INTERPRETER_FRAME "[interpreter]"

/* The frames and the rule at @ip. A stub has only a rule. False if it is not the JVM's code. */
bool jvm_describe_code(const struct jvm_tables *tables, uint64_t ip, bool ip_is_exact,
		       struct code_description *code);
