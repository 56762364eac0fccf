#include "model/io/devices.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "model/io/causes.h"

static void reset_activity(struct io_device *device)
{
	for (int operation = 0; operation < BLOCK_OPERATIONS; operation++) {
		histogram_clear(&device->device_ns[operation]);
		histogram_clear(&device->queue_ns[operation]);
	}
	device->own = (struct io_usage){ 0 };
	device->everyone = (struct device_counts_event){ 0 };
	device->journal_bytes = 0;
	device->unattributed_bytes = 0;
}

static void free_device(void *value)
{
	struct io_device *device = value;

	reset_activity(device);
	free(device->name);
	free(device->alias);
	free(device->mount);
	free(device->lower);
	free(device);
}

void io_devices_clear(struct io_devices *devices)
{
	id_map_clear(&devices->by_number, free_device);
}

void io_devices_reset_activity(struct io_devices *devices)
{
	size_t position = 0;

	for (struct io_device *device; (device = id_map_next(&devices->by_number, &position));)
		reset_activity(device);
}

struct io_device *io_devices_get(struct io_devices *devices, uint32_t number)
{
	struct io_device *device = id_map_get(&devices->by_number, number);

	if (device)
		return device;
	device = NEW(struct io_device);
	device->number = number;
	device->disk = number;
	device->name = xasprintf("%u:%u", DEVICE_MAJOR(number), DEVICE_MINOR(number));
	id_map_put(&devices->by_number, number, device);
	return device;
}

static void set_text(char **field, const char *text)
{
	free(*field);
	*field = *text ? xstrdup(text) : NULL;
}

void io_devices_describe(struct io_devices *devices, const struct device_event *description)
{
	struct io_device *device = io_devices_get(devices, description->device);

	device->disk = io_devices_get(devices, description->disk)->number;
	device->named = *description->name;
	if (device->named)
		set_text(&device->name, description->name);
	set_text(&device->alias, description->alias);
	set_text(&device->mount, description->mount);
	set_text(&device->lower, description->lower);
	device->read_ahead_kb = description->read_ahead_kb;
}

void io_devices_count_everyone(struct io_devices *devices, const struct device_counts_event *counts)
{
	struct io_device *device = io_devices_get(devices, counts->device);

	device->counted = true;
	device->everyone.read_requests += counts->read_requests;
	device->everyone.write_requests += counts->write_requests;
	device->everyone.read_bytes += counts->read_bytes;
	device->everyone.write_bytes += counts->write_bytes;
}

static void count_on(struct io_device *device, const struct event *event)
{
	const struct block_event *block = &event->block;

	if (event->pid)
		io_usage_count_block(&device->own, block);
	else if (block->operation == BLOCK_DISCARD)
		return;
	else if (io_basis_of(event) == BASIS_JOURNAL)
		device->journal_bytes += block->bytes;
	else
		device->unattributed_bytes += block->bytes;
}

void io_devices_count_block(struct io_devices *devices, const struct event *event)
{
	const struct block_event *block = &event->block;
	struct io_device *disk = io_devices_get(devices, block->disk);

	count_on(disk, event);
	if (block->partition != block->disk) {
		struct io_device *partition = io_devices_get(devices, block->partition);

		partition->disk = block->disk;
		count_on(partition, event);
	}
	if (event->pid && block->counts_request && block->device_ns) {
		histogram_add(&disk->device_ns[block->operation], block->device_ns);
		histogram_add(&disk->queue_ns[block->operation], block->queue_ns);
	}
}
