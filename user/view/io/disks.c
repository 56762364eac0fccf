/* The tables about block devices. */
#include <stdio.h>

#include "view/io/tables.h"

#define SECTOR_BYTES 512

static const struct column disk_columns[] = {
	{ "name", "DISK", COLUMN_TEXT },
	{ "alias", NULL, COLUMN_TEXT },
	{ "read_requests", "READS", COLUMN_COUNT },
	{ "read_bytes", "READ", COLUMN_BYTES },
	{ "write_requests", "WRITES", COLUMN_COUNT },
	{ "write_bytes", "WRITTEN", COLUMN_BYTES },
	{ "flush_requests", "FLUSHES", COLUMN_COUNT },
	{ "discard_requests", NULL, COLUMN_COUNT },
	{ "discard_bytes", NULL, COLUMN_BYTES },
	{ "sectors", NULL, COLUMN_COUNT },
	{ "errors", "ERRORS", COLUMN_COUNT },
	{ "mean_queue_ns", "QUEUE", COLUMN_DURATION },
	{ "mean_ns", "MEAN", COLUMN_DURATION },
	{ "p99_ns", "P99", COLUMN_DURATION },
	{ "max_ns", NULL, COLUMN_DURATION },
	{ "untimed_requests", NULL, COLUMN_COUNT },
	{ "share", "SHARE", COLUMN_FRACTION },
};

static const struct column device_columns[] = {
	{ "name", "DEVICE", COLUMN_TEXT },
	{ "number", NULL, COLUMN_TEXT },
	{ "disk", NULL, COLUMN_TEXT },
	{ "device_read_requests", NULL, COLUMN_COUNT },
	{ "device_read_bytes", "ALL READ", COLUMN_BYTES },
	{ "device_write_requests", NULL, COLUMN_COUNT },
	{ "device_write_bytes", "ALL WRITTEN", COLUMN_BYTES },
	{ "read_requests", NULL, COLUMN_COUNT },
	{ "read_bytes", NULL, COLUMN_BYTES },
	{ "write_requests", NULL, COLUMN_COUNT },
	{ "write_bytes", NULL, COLUMN_BYTES },
	{ "sectors", NULL, COLUMN_COUNT },
	{ "errors", NULL, COLUMN_COUNT },
	{ "mean_queue_ns", NULL, COLUMN_DURATION },
	{ "mean_ns", NULL, COLUMN_DURATION },
	{ "share", "SHARE", COLUMN_FRACTION },
	{ "journal_bytes", NULL, COLUMN_BYTES },
	{ "unattributed_bytes", NULL, COLUMN_BYTES },
	{ "read_ahead_kb", NULL, COLUMN_COUNT },
	{ "lower", "OVER", COLUMN_TEXT },
	{ "alias", "ALIAS", COLUMN_PATH },
	{ "mount", "MOUNT", COLUMN_PATH },
};

const struct table_schema io_disks_table = { "io_disks", NULL, TABLE_COLUMNS(disk_columns), 0 };
static const struct table_schema devices_table = { "io_devices", "Devices, with everyone's I/O",
						   TABLE_COLUMNS(device_columns), 0 };

/* The device's counters are read at ticks, so they can trail the requests seen by a little. */
static struct cell share_cell(const struct io_device *device)
{
	uint64_t all = device->everyone.read_bytes + device->everyone.write_bytes;

	return cell_ratio(MIN(io_usage_block_bytes(&device->own), all), all);
}

static void add_disk(struct table *table, const struct io_device *disk)
{
	const struct io_usage *own = &disk->own;
	struct histogram latency = { 0 };

	for (int operation = 0; operation < BLOCK_OPERATIONS; operation++)
		histogram_merge(&latency, &disk->device_ns[operation]);
	TABLE_ROW(table, cell_text(disk->name), cell_text(disk->alias),
		  cell_uint(own->requests[BLOCK_READ]), cell_uint(own->block_bytes[BLOCK_READ]),
		  cell_uint(own->requests[BLOCK_WRITE]), cell_uint(own->block_bytes[BLOCK_WRITE]),
		  cell_uint(own->requests[BLOCK_FLUSH]), cell_uint(own->requests[BLOCK_DISCARD]),
		  cell_uint(own->block_bytes[BLOCK_DISCARD]),
		  cell_uint(io_usage_block_bytes(own) / SECTOR_BYTES),
		  cell_uint(own->failed_requests), io_mean_cell(own->queue_ns, own->timed_requests),
		  io_mean_cell(own->device_ns, own->timed_requests),
		  cell_if(latency.count, cell_uint(histogram_percentile(&latency, 99))),
		  cell_if(latency.count, cell_uint(latency.max)),
		  cell_uint(io_usage_requests(own) - own->timed_requests), share_cell(disk));
	histogram_clear(&latency);
}

static int most_bytes_first(const void *left, const void *right)
{
	const struct io_device *a = *(const void *const *)left;
	const struct io_device *b = *(const void *const *)right;
	int order = COMPARE(io_usage_block_bytes(&b->own), io_usage_block_bytes(&a->own));

	return order ? order : COMPARE(a->number, b->number);
}

struct table *io_add_disks(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &io_disks_table);
	io_rows devices = io_devices_in_order(scene->io);

	ARRAY_SORT(&devices, most_bytes_first);
	ARRAY_FOR_EACH(item, &devices) {
		const struct io_device *device = *item;

		if (device->disk == device->number && io_usage_weight(&device->own))
			add_disk(table, device);
	}
	ARRAY_FREE(&devices);
	io_table_show(table);
	return table;
}

static struct cell everyone_cell(const struct io_device *device, uint64_t value)
{
	return cell_if(device->counted, cell_uint(value));
}

static void add_device(struct table *table, const struct io_device *device,
		       const struct io_device *disk)
{
	const struct device_counts_event *all = &device->everyone;
	const struct io_usage *own = &device->own;
	char number[sizeof("4095:1048575")];

	snprintf(number, sizeof(number), "%u:%u", DEVICE_MAJOR(device->number),
		 DEVICE_MINOR(device->number));
	/* What reaches a device only through another has no owner there, and so no known share. */
	TABLE_ROW(table, cell_text(device->name), cell_text(number),
		  cell_text(disk ? disk->name : NULL), everyone_cell(device, all->read_requests),
		  everyone_cell(device, all->read_bytes),
		  everyone_cell(device, all->write_requests),
		  everyone_cell(device, all->write_bytes), cell_uint(own->requests[BLOCK_READ]),
		  cell_uint(own->block_bytes[BLOCK_READ]), cell_uint(own->requests[BLOCK_WRITE]),
		  cell_uint(own->block_bytes[BLOCK_WRITE]),
		  cell_uint(io_usage_block_bytes(own) / SECTOR_BYTES),
		  cell_uint(own->failed_requests), io_mean_cell(own->queue_ns, own->timed_requests),
		  io_mean_cell(own->device_ns, own->timed_requests),
		  cell_if(io_usage_weight(own), share_cell(device)),
		  cell_uint(device->journal_bytes), cell_uint(device->unattributed_bytes),
		  cell_if(device->named, cell_uint(device->read_ahead_kb)),
		  cell_text(device->lower), cell_text(device->alias), cell_text(device->mount));
}

/* Every device is counted, but only those that the targets use are named. */
static bool concerns_targets(const struct io_device *device)
{
	return device->named || io_usage_weight(&device->own) || device->journal_bytes ||
	       device->unattributed_bytes;
}

void io_add_devices(const struct io_scene *scene)
{
	struct table *table = io_table_add(scene, &devices_table);
	io_rows devices = io_devices_in_order(scene->io);
	bool layered = false;

	ARRAY_FOR_EACH(item, &devices) {
		const struct io_device *device = *item;

		if (!concerns_targets(device))
			continue;
		add_device(table, device, id_map_get(&scene->io->devices.by_number, device->disk));
		if (io_usage_weight(&device->own))
			layered |= device->disk != device->number || device->alias || device->lower;
	}
	ARRAY_FREE(&devices);
	if (layered)
		io_table_show(table);
}
