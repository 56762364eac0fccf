/* Everyone's traffic on each network interface. */
#pragma once

#include "base/id_map.h"
#include "event/io.h"

/* A zeroed set is empty. */
struct io_interfaces {
	struct id_map by_name;         /* of struct interface_event */
	struct interface_event others; /* those that came after the set was full */
};

void io_interfaces_clear(struct io_interfaces *interfaces);
void io_interfaces_count(struct io_interfaces *interfaces, const struct interface_event *traffic);
