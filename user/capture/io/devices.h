/* The names of block devices, from sysfs, and everyone's I/O on them, from /proc/diskstats. */
#pragma once

#include "base/id_map.h"

struct capture;

/* A zeroed one knows no device. */
struct devices {
	struct id_map by_number;
};

/* Counts start from now, also for a device that a target first uses later. */
void devices_take_baseline(struct devices *devices);
void devices_clear(struct devices *devices);

/* Sends the names of @number, its disk and the devices under it, unless that has been done. */
void devices_introduce(struct capture *capture, uint32_t number);
void devices_send_counts(struct capture *capture);
