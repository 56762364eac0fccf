/* The arguments of a mapping call in a few words: "rw- anon fixed", "dontneed". */
#pragma once

#include "event/memory.h"

struct call_text {
	char text[128];
};

struct call_text call_arguments(const struct map_call_event *call);
