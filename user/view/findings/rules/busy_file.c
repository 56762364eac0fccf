/* The busiest file, if 32 MiB or more of it was read or written, by calls or on disk. */
#include "base/row.h"
#include "view/common/tables.h"
#include "view/findings/culprit.h"

#define LEAST_BYTES (32 * MIB)

static uint64_t moved_bytes(struct row row)
{
	return MAX(row_number(row, "read_bytes"), row_number(row, "block_read_bytes")) +
	       MAX(row_number(row, "write_bytes"), row_number(row, "block_write_bytes"));
}

static void add_traffic(struct finding *finding, const char *how, uint64_t read, uint64_t written)
{
	finding_append(finding, " %s, %s was read and %s written.", how, units_bytes(read).text,
		       units_bytes(written).text);
}

void busy_file_rule(struct inquiry *inquiry)
{
	struct row busiest = { 0 };

	TABLE_FOR_EACH_ROW(row, report_table(&inquiry->io, &io_files_table))
		if (row_says(row, "kind", "disk") &&
		    (!busiest.table || moved_bytes(row) > moved_bytes(busiest)))
			busiest = row;
	if (!busiest.table || moved_bytes(busiest) < LEAST_BYTES)
		return;

	struct finding *finding = finding_add(inquiry,
					      (struct finding){ "busy_file", URGENCY_HINT,
								.bytes = moved_bytes(busiest),
								.view = "io", .table = "io_files" },
					      "The busiest file is %s.", row_text(busiest, "name"));

	if (row_number(busiest, "calls"))
		add_traffic(finding, "By calls", row_number(busiest, "read_bytes"),
			    row_number(busiest, "write_bytes"));
	if (row_knows(busiest, "block_read_bytes"))
		add_traffic(finding, "On disk", row_number(busiest, "block_read_bytes"),
			    row_number(busiest, "block_write_bytes"));
}
