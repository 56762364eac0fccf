/* Short, readable names for C++ and Rust symbols: no parameter lists, no hashes. */
#pragma once

/* The longest name in a frame, in bytes. */
#define FUNCTION_NAME_MAX 200

/*
 * A name of at most FUNCTION_NAME_MAX bytes, to be freed. A long one first loses its template
 * arguments, from the inside out, and then its end. Other languages' names are only shortened.
 */
char *demangle(const char *symbol);
