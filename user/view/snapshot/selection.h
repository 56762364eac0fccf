/* The part of a snapshot that the user drills into, and what its tables have in common. */
#pragma once

#include "model/snapshot/snapshot.h"
#include "view/common/view.h"

struct chosen_mapping {
	const struct snapshot_process *process;
	const struct snapshot_mapping *mapping;
};

/* The chosen mappings of one file: in one process, or in all. */
struct file_use {
	const struct snapshot_file *file;
	const struct snapshot_process *process; /* NULL for all */
	const struct chosen_mapping *first, *end;
	size_t processes;
	struct measures measures;
};

struct selection {
	const struct view_context *context;
	const struct snapshot *snapshot;
	struct report *report;
	ARRAY(struct chosen_mapping) mappings; /* by file, pid and address */
	ARRAY(struct file_use) sums, parts;    /* in the same order */
};

void selection_init(struct selection *selection, const struct view_context *context,
		    struct report *report);
void selection_deinit(struct selection *selection);

/* Never one that could not be read. */
bool selection_has_process(const struct selection *selection,
			   const struct snapshot_process *process);

/* Says so if there is no snapshot, or only part of one. */
void snapshot_note_state(const struct snapshot *snapshot, struct table *table);

/* For sorting: negative if @a is the larger, by the best measure that is known. */
int selection_compare(const struct measures *a, const struct measures *b);

/* Whether it is of a whole number of VMAs, for which smaps gives PSS to anyone. */
enum extent {
	WHOLE_VMAS,
	PART_OF_VMAS,
};

struct cell measure_cell(const struct selection *selection, const struct measures *measures,
			 enum measure measure, enum extent extent);
/* Null for a sum. */
struct cell pid_or_sum(const struct snapshot_process *process);

/* clang-format off */
#define MEASURE_COLUMNS(MAPPED)                                                                    \
	{ "vm_bytes", "VM", COLUMN_BYTES },                                                        \
	{ "mapped_bytes", MAPPED("MAPPED"), COLUMN_BYTES },                                        \
	{ "effective_mapped_bytes", MAPPED("EFF.MAP"), COLUMN_BYTES },                             \
	{ "sole_mapped_bytes", "SOLE", COLUMN_BYTES },                                             \
	{ "resident_bytes", "RESIDENT", COLUMN_BYTES },                                            \
	{ "effective_resident_bytes", "EFF.RES", COLUMN_BYTES },                                   \
	{ "writable_bytes", "WRITABLE", COLUMN_BYTES },                                            \
	{ "pss_bytes", "PSS", COLUMN_BYTES },                                                      \
	{ "own_bytes", NULL, COLUMN_BYTES },                                                       \
	{ "swapped_bytes", NULL, COLUMN_BYTES },                                                   \
	{ "hugetlb_bytes", NULL, COLUMN_BYTES }
/* clang-format on */
#define IN_TEXT(heading) heading
#define NOT_IN_TEXT(heading) NULL

#define MEASURE_CELLS(selection, measures, extent)                                                 \
	measure_cell(selection, measures, MEASURE_VM, extent),                                     \
		measure_cell(selection, measures, MEASURE_MAPPED, extent),                         \
		measure_cell(selection, measures, MEASURE_EFFECTIVE_MAPPED, extent),               \
		measure_cell(selection, measures, MEASURE_SOLE_MAPPED, extent),                    \
		measure_cell(selection, measures, MEASURE_RESIDENT, extent),                       \
		measure_cell(selection, measures, MEASURE_EFFECTIVE_RESIDENT, extent),             \
		measure_cell(selection, measures, MEASURE_WRITABLE, extent),                       \
		measure_cell(selection, measures, MEASURE_PSS, extent),                            \
		measure_cell(selection, measures, MEASURE_OWN, extent),                            \
		measure_cell(selection, measures, MEASURE_SWAPPED, extent),                        \
		measure_cell(selection, measures, MEASURE_HUGETLB, extent)

/* The tables that have files of their own. */
void sharing_add_workers(const struct selection *selection);
void sharing_add_ranges(const struct selection *selection, enum range_kind kind);
