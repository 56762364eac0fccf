/* The disk read 4 times what was asked of a file, and 16 MiB more than that. */
#include "base/row.h"
#include "view/common/tables.h"
#include "view/findings/culprit.h"

#define LEAST_FACTOR 4
#define LEAST_EXCESS (16 * MIB)

/* A fault maps the cached pages around it too, and those may all have been used. */
static uint64_t most_used(const struct scene *scene, struct row row)
{
	uint64_t mapped =
		tally_total(&scene->activity->faulted, FAULT_KIND_FILE_READ, FAULTED_BYTES) +
		tally_total(&scene->activity->faulted, FAULT_KIND_FILE_CACHED, FAULTED_BYTES);
	bool is_sequential =
		row_number(row, "readahead_bytes") > row_number(row, "block_read_bytes") / 2 &&
		row_number(row, "major_faults") * MIB * 16 < row_number(row, "block_read_bytes");

	return row_number(row, "demanded_bytes") +
	       (row_number(row, "faulted_bytes") && is_sequential ? mapped : 0);
}

void readahead_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;

	TABLE_FOR_EACH_ROW(row, report_table(&inquiry->io, &io_amplification_table)) {
		uint64_t read = row_number(row, "block_read_bytes");
		uint64_t used = most_used(scene, row);
		bool by_faults = row_number(row, "major_faults");

		if (!used || read / LEAST_FACTOR < used || read - used < LEAST_EXCESS)
			continue;

		struct culprit culprit =
			culprit_in_tally(scene, &scene->activity->faulted,
					 1U << FAULT_KIND_FILE_READ, FAULTED_COUNT);
		struct finding *finding = finding_add(
			inquiry,
			(struct finding){ "readahead", URGENCY_COSTLY, 0,
					  by_faults ? culprit.stack : 0, read - used, "io",
					  "io_amplification", NULL },
			"Readahead fetched %s of %s from disk, where about %s was asked for",
			units_bytes(read).text, row_text(row, "name"), units_bytes(used).text);

		if (finding->stack)
			finding_append(finding, " by %s", culprit_name(scene, finding->stack).text);
		finding_append(finding, ". If the access is random, say so with %s.",
			       by_faults ? "MADV_RANDOM" : "POSIX_FADV_RANDOM");
		return;
	}
}
