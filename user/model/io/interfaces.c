#include "model/io/interfaces.h"

#include <stdlib.h>

#include "base/alloc.h"

/* A container host makes up a new name for each container. */
#define MAX_INTERFACES 4096

static void free_interface(void *value)
{
	free((void *)((struct interface_event *)value)->name);
	free(value);
}

void io_interfaces_clear(struct io_interfaces *interfaces)
{
	id_map_clear(&interfaces->by_name, free_interface);
	interfaces->others = (struct interface_event){ 0 };
}

static struct interface_event *totals_of(struct io_interfaces *interfaces, const char *name)
{
	uint64_t key = hash_text(name);
	struct interface_event *totals = id_map_get(&interfaces->by_name, key);

	if (totals)
		return strcmp(totals->name, name) == 0 ? totals : &interfaces->others;
	if (interfaces->by_name.count == MAX_INTERFACES)
		return &interfaces->others;
	totals = NEW(struct interface_event);
	totals->name = xstrdup(name);
	id_map_put(&interfaces->by_name, key, totals);
	return totals;
}

void io_interfaces_count(struct io_interfaces *interfaces, const struct interface_event *traffic)
{
	struct interface_event *totals = totals_of(interfaces, traffic->name);

	totals->received_packets += traffic->received_packets;
	totals->received_bytes += traffic->received_bytes;
	totals->sent_packets += traffic->sent_packets;
	totals->sent_bytes += traffic->sent_bytes;
}
