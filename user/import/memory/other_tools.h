/* The ways in which pmap, gdb and Android's tombstones write a mapping. */
#pragma once

#include "import/memory/listing_line.h"

/* @text is changed only if it is one. */
bool other_tools_parse(struct listing *listing, char *text, struct listing_line *result);
/* Learns the columns, if @text is the heading of pmap -X or -XX. */
void other_tools_read_heading(struct listing *listing, const char *text);
