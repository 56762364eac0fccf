#include "capture/calls/capacity.h"

#include <string.h>

#include "base/cleanup.h"
#include "host/machine.h"

void capacity_announce(const char *directory, const struct event_sink *sink)
{
	AUTO_CLOSEDIR DIR *cpus = opendir(directory);

	for (const struct dirent *entry; cpus && (entry = readdir(cpus));) {
		char line[32];

		if (strncmp(entry->d_name, "cpu", 3) != 0 ||
		    !host_read_line(line, sizeof(line), "%s/%s/cpu_capacity", directory,
				    entry->d_name))
			continue;

		unsigned long capacity = strtoul(line, NULL, 10);

		if (capacity && capacity < CAPACITY_FULL)
			event_send(sink,
				   &(struct event){ .type = EVENT_CAPACITY,
						    .cpu = strtoul(entry->d_name + 3, NULL, 10),
						    .capacity.capacity = capacity });
	}
}
