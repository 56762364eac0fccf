/* The tables that exports and diff read, so that none of them has to spell a name. */
#pragma once

#include "base/row.h"

extern const struct table_schema call_tree_table, events_table, fault_stacks_table, files_table,
	functions_table, health_table, io_disks_table, io_files_table, io_reasons_table,
	latency_classes_table, latency_disks_table, latency_histograms_table, meta_table,
	modules_table, processes_table, refault_stacks_table, refaults_table, release_stacks_table,
	series_table, stacks_table, summary_table, summary_total_table, tree_table,
	vma_stacks_table, vmas_table, findings_table, peak_stacks_table, io_amplification_table,
	heap_stacks_table, cgroup_memory_table, reclaim_stalls_table;

bool event_row_is_major_fault(struct row row);
