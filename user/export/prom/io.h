/* The metrics of disks and of I/O system calls, from the tables of the io and latency views. */
#pragma once

#include "base/table.h"
#include "export/prom/writer.h"

/* @disks is kept from one report to the next, and takes at most @limit names. */
void prom_io_write(struct numbering *disks, struct prom_writer *writer, const struct report *report,
		   size_t limit);
