#include "export/prom/writer.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "text/plain.h"

/* Each bucket ends four times as high as the one before, from 4 microseconds to 4 seconds. */
#define FIRST_BUCKET_NS UINT64_C(4096)

struct seconds {
	char text[32];
};

static struct seconds seconds_of(uint64_t ns)
{
	struct seconds seconds;

	snprintf(seconds.text, sizeof(seconds.text), "%" PRIu64 ".%09" PRIu64, ns / NS_PER_SECOND,
		 ns % NS_PER_SECOND);
	return seconds;
}

static void introduce(struct prom_writer *writer, const struct prom_family *family,
		      const char *type)
{
	if (writer->family != family)
		fprintf(writer->out, "# HELP vmbpf_%s %s\n# TYPE vmbpf_%s %s\n", family->name,
			family->help, family->name, type);
	writer->family = family;
}

static void write_label(FILE *out, const char **before, const char *name, const char *value)
{
	if (!value)
		return;

	AUTO_FREE char *plain = plain_text(value, "", "");

	fprintf(out, "%s%s=\"", *before, name);
	for (const char *at = plain; *at; at++) {
		if (*at == '"' || *at == '\\')
			putc('\\', out);
		putc(*at, out);
	}
	putc('"', out);
	*before = ",";
}

static void write_series(const struct prom_writer *writer, const char *suffix,
			 const struct prom_label *labels, const char *bucket)
{
	const char *before = "{";

	fprintf(writer->out, "vmbpf_%s%s", writer->family->name, suffix);
	write_label(writer->out, &before, "trace", writer->trace);
	for (; labels && labels->name; labels++)
		write_label(writer->out, &before, labels->name, labels->value);
	write_label(writer->out, &before, "le", bucket);
	fputs(*before == ',' ? "} " : " ", writer->out);
}

void prom_write(struct prom_writer *writer, const struct prom_family *family,
		const struct prom_label *labels, uint64_t value)
{
	const char *last_word = strrchr(family->name, '_');

	introduce(writer, family, last_word && !strcmp(last_word, "_total") ? "counter" : "gauge");
	write_series(writer, "", labels, NULL);
	if (family->in_seconds)
		fprintf(writer->out, "%s\n", seconds_of(value).text);
	else
		fprintf(writer->out, "%" PRIu64 "\n", value);
}

static uint64_t bucket_end_ns(size_t bucket)
{
	return FIRST_BUCKET_NS << 2 * bucket;
}

void prom_histogram_add(struct prom_histogram *histogram, uint64_t below_ns, uint64_t count)
{
	size_t bucket = 0;

	while (bucket < PROM_BUCKETS - 1 && (!below_ns || below_ns > bucket_end_ns(bucket)))
		bucket++;
	histogram->buckets[bucket] += count;
}

void prom_write_histogram(struct prom_writer *writer, const struct prom_family *family,
			  const struct prom_label *labels, const struct prom_histogram *histogram)
{
	uint64_t count = 0;

	introduce(writer, family, "histogram");
	for (size_t bucket = 0; bucket < PROM_BUCKETS; bucket++) {
		struct seconds end = seconds_of(bucket_end_ns(bucket));

		count += histogram->buckets[bucket];
		write_series(writer, "_bucket", labels,
			     bucket < PROM_BUCKETS - 1 ? end.text : "+Inf");
		fprintf(writer->out, "%" PRIu64 "\n", count);
	}
	write_series(writer, "_sum", labels, NULL);
	fprintf(writer->out, "%s\n", seconds_of(histogram->sum_ns).text);
	write_series(writer, "_count", labels, NULL);
	fprintf(writer->out, "%" PRIu64 "\n", count);
}

size_t prom_admit(struct numbering *values, const char *value, size_t limit)
{
	size_t number = numbering_find(values, value);

	if (number != NO_NUMBER)
		return number;
	return numbering_add(values, *value && values->texts.count < limit ? value : PROM_OTHERS);
}
