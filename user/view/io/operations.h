/* A row for one system call or block request, as the log and the lists of the slowest show it. */
#pragma once

#include "view/io/scene.h"

#define IO_OPERATION_COLUMNS 20

extern const struct column io_operation_columns[IO_OPERATION_COLUMNS];

void io_add_operation(struct table *table, const struct io_model *io,
		      const struct io_operation *operation);
