/* Sizes, times and counts as short text for people: "1.50G", "312us", "12.3k". */
#pragma once

#include <stdint.h>

/* The prefixes of sizes, each with its power of two. */
#define BYTE_PREFIXES(X) X("K", 10) X("M", 20) X("G", 30) X("T", 40) X("P", 50) X("E", 60)

/* Returned by value, so that a call can stand in printf's arguments: units_bytes(n).text. */
struct unit_text {
	char text[24];
};

/* Powers of 1024, to three digits; a whole number of units has no decimals: "4K", "2M". */
struct unit_text units_bytes(uint64_t bytes);
/* The same with a sign, unless it is 0. */
struct unit_text units_byte_change(int64_t bytes);
struct unit_text units_duration(uint64_t nanoseconds);
/* Exact below 100,000; then in powers of 1000. */
struct unit_text units_count(uint64_t count);
/* 0.123 is "12.3%". */
struct unit_text units_percent(double fraction);
