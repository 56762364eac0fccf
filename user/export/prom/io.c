#include "export/prom/io.h"

#include "base/row.h"
#include "view/common/tables.h"

static const struct {
	struct prom_family family;
	const char *key;
} disk_counters[] = {
	{ { "disk_reads_total", "The targets' read requests.", false }, "read_requests" },
	{ { "disk_writes_total", "The targets' write requests.", false }, "write_requests" },
	{ { "disk_flushes_total", "The targets' flush requests.", false }, "flush_requests" },
	{ { "disk_read_bytes_total", "Read for the targets.", false }, "read_bytes" },
	{ { "disk_write_bytes_total", "Written for the targets.", false }, "write_bytes" },
	{ { "disk_errors_total", "The targets' requests that failed.", false }, "errors" },
};

static const struct prom_family reason_bytes = { "block_reason_bytes_total",
						 "Disk I/O by why it was done.", false };
static const struct prom_family disk_latency = { "disk_latency_seconds",
						 "Block requests, from issue to completion.",
						 true };
static const struct prom_family call_latency = { "io_call_latency_seconds", "I/O system calls.",
						 true };
static const struct prom_family call_errors = { "io_call_errors_total",
						"I/O system calls that failed.", false };

/* The disk's name, or PROM_OTHERS. */
static const char *label_of(const struct numbering *disks, struct row row)
{
	const char *name = row_text(row, "name");

	return numbering_find(disks, name) == NO_NUMBER ? PROM_OTHERS : name;
}

static void write_disks(const struct numbering *disks, struct prom_writer *writer,
			const struct table *table)
{
	for (size_t i = 0; table && i < ARRAY_SIZE(disk_counters); i++) {
		ARRAY_FOR_EACH(disk, &disks->texts) {
			uint64_t sum = 0;

			TABLE_FOR_EACH_ROW(row, table)
				if (strcmp(label_of(disks, row), *disk) == 0)
					sum += row_number(row, disk_counters[i].key);
			prom_write(writer, &disk_counters[i].family, PROM_LABELS({ "disk", *disk }),
				   sum);
		}
	}
}

static void write_reasons(struct prom_writer *writer, const struct table *table)
{
	TABLE_FOR_EACH_ROW(row, table) {
		struct prom_label reason = { "reason", row_text(row, "reason") };
		struct prom_label basis = { "charged_to", row_text(row, "charged_to") };

		prom_write(writer, &reason_bytes,
			   PROM_LABELS(reason, basis, { "operation", "read" }),
			   row_number(row, "read_bytes"));
		prom_write(writer, &reason_bytes,
			   PROM_LABELS(reason, basis, { "operation", "write" }),
			   row_number(row, "write_bytes"));
	}
}

static void add_buckets(struct prom_histogram *histogram, const struct report *report,
			const char *name, const char *operation)
{
	TABLE_FOR_EACH_ROW(row, report_table(report, &latency_histograms_table))
		if (row_says(row, "name", name) && row_says(row, "operation", operation))
			prom_histogram_add(histogram, row_number(row, "below_ns"),
					   row_number(row, "count"));
}

static void write_disk_latency(const struct numbering *disks, struct prom_writer *writer,
			       const struct report *report, const char *disk, const char *operation)
{
	struct prom_histogram histogram = { 0 };
	bool found = false;

	TABLE_FOR_EACH_ROW(row, report_table(report, &latency_disks_table)) {
		if (strcmp(label_of(disks, row), disk) != 0 ||
		    !row_says(row, "operation", operation))
			continue;
		found = true;
		histogram.sum_ns += row_number(row, "total_ns");
		add_buckets(&histogram, report, row_text(row, "name"), operation);
	}
	if (found)
		prom_write_histogram(writer, &disk_latency,
				     PROM_LABELS({ "disk", disk }, { "operation", operation }),
				     &histogram);
}

static void write_calls(struct prom_writer *writer, const struct report *report)
{
	const struct table *classes = report_table(report, &latency_classes_table);

	TABLE_FOR_EACH_ROW(row, classes) {
		struct prom_histogram histogram = { .sum_ns = row_number(row, "total_ns") };
		const char *class = row_text(row, "class");

		add_buckets(&histogram, report, "calls", class);
		prom_write_histogram(writer, &call_latency, PROM_LABELS({ "class", class }),
				     &histogram);
	}
	TABLE_FOR_EACH_ROW(row, classes)
		prom_write(writer, &call_errors, PROM_LABELS({ "class", row_text(row, "class") }),
			   row_number(row, "errors"));
}

void prom_io_write(struct numbering *disks, struct prom_writer *writer, const struct report *report,
		   size_t limit)
{
	const struct table *usage = report_table(report, &io_disks_table);

	TABLE_FOR_EACH_ROW(row, usage ?: report_table(report, &latency_disks_table))
		prom_admit(disks, row_text(row, "name"), limit);
	write_disks(disks, writer, usage);
	write_reasons(writer, report_table(report, &io_reasons_table));
	ARRAY_FOR_EACH(disk, &disks->texts) {
		write_disk_latency(disks, writer, report, *disk, "read");
		write_disk_latency(disks, writer, report, *disk, "write");
		write_disk_latency(disks, writer, report, *disk, "flush");
	}
	write_calls(writer, report);
}
