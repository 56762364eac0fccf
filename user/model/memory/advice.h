/* The flags of mapping calls that the model acts on, which older C libraries may not define. */
#pragma once

#include <sys/mman.h>

#include "event/memory.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

static inline bool call_advises(const struct map_call_event *call, uint32_t advice)
{
	return (call->call == MAP_CALL_MADVISE || call->call == MAP_CALL_PROCESS_MADVISE) &&
	       call->flags == advice;
}
