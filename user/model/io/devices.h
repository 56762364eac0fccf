/* Block devices: their names, what the targets did on each, and what everyone did. */
#pragma once

#include "base/histogram.h"
#include "base/id_map.h"
#include "event/event.h"
#include "model/io/usage.h"

struct io_device {
	uint32_t number;
	uint32_t disk;               /* the same number, unless this is a partition */
	char *name;                  /* "major:minor" until an event names it */
	char *alias, *mount, *lower; /* NULL for none */
	bool named;
	uint32_t read_ahead_kb;

	struct io_usage own; /* by the targets; a disk's includes that of its partitions */
	struct histogram device_ns[BLOCK_OPERATIONS], queue_ns[BLOCK_OPERATIONS]; /* of a disk */
	uint64_t journal_bytes, unattributed_bytes;
	bool counted; /* whether there are figures for everyone, even if only zeros */
	struct device_counts_event everyone;
};

/* A zeroed set is empty. */
struct io_devices {
	struct id_map by_number;
};

void io_devices_clear(struct io_devices *devices);
void io_devices_reset_activity(struct io_devices *devices);

/* Adds the device if it is new. */
struct io_device *io_devices_get(struct io_devices *devices, uint32_t number);

void io_devices_describe(struct io_devices *devices, const struct device_event *description);
void io_devices_count_everyone(struct io_devices *devices,
			       const struct device_counts_event *counts);
void io_devices_count_block(struct io_devices *devices, const struct event *event);
