/* The name of a function in debug information, as its symbol would have it. */
#pragma once

#include <elfutils/libdw.h>

/* To be freed. */
char *function_name_of(Dwarf_Die *function);
