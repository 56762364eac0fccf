/* What the I/O model holds, for the views to read. */
#pragma once

#include "event/filter.h"
#include "model/io/calls.h"
#include "model/io/causes.h"
#include "model/io/descriptors.h"
#include "model/io/devices.h"
#include "model/io/interfaces.h"
#include "model/io/slowest.h"

struct io_model {
	const struct filter *filter;
	bool filters_operations; /* by more than the name of their process */

	struct io_tasks tasks;
	struct io_files files;
	struct io_descriptors descriptors;
	struct io_devices devices;
	struct io_causes causes;
	struct io_interfaces interfaces;
	struct io_calls calls;
	struct io_slowest slowest_calls[IO_CLASSES], slowest_requests;
	struct io_slowest slowest_file_calls; /* which waits on idle sockets cannot crowd out */
	uint64_t slow_operations;             /* how many were ever among the slowest */

	struct io_usage total; /* of all targets */
	struct io_usage lost;  /* the part of the total of which only the sums are known */
};
