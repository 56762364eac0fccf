/*
 * The metrics of processes, summed by their name, since pids would make new series without end.
 * It remembers enough that no counter falls when a process exits or takes another name.
 */
#pragma once

#include "base/table.h"
#include "export/prom/writer.h"

/* A zeroed one has seen no report. */
struct prom_processes {
	struct numbering names;
	ARRAY(struct prom_group) groups; /* by the number of their name */
	struct id_map counted;           /* by pid: its counters in the previous report */
};

void prom_processes_clear(struct prom_processes *processes);

/* Takes the final tables of the summary view. With @ended, no report will follow. */
void prom_processes_write(struct prom_processes *processes, struct prom_writer *writer,
			  const struct report *report, size_t limit, bool ended);
