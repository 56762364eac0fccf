/* The metrics of cgroups, and of waiting for memory. */
#pragma once

#include "base/table.h"
#include "export/prom/writer.h"

/* Only the first @limit cgroups that @cgroups has met have series. */
void prom_pressure_write(struct numbering *cgroups, struct prom_writer *writer,
			 const struct report *report, size_t limit);
