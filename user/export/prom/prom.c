/*
 * Prometheus's text format. Each report that has the final tables gives a whole set of metrics, and
 * one that is not marked final says that the trace still runs. What is unknown has no series.
 */
#include "base/row.h"
#include "export/prom/io.h"
#include "export/prom/pressure.h"
#include "export/prom/processes.h"
#include "format/format.h"
#include "view/common/tables.h"

#define USUAL_LABEL_VALUES 32

struct prom_state {
	struct prom_processes processes;
	struct numbering disks, cgroups;
	char *version, *kernel;
	uint64_t realtime_ns, max_map_count;
};

static const struct prom_family info = { "info", "The versions of vmbpf and Linux.", false };
static const struct prom_family running = { "running", "1 until the trace ends.", false };
static const struct prom_family started = { "start_time_seconds",
					    "When the trace began, in Unix time.", true };
static const struct prom_family updated = { "update_time_seconds",
					    "When these figures held, in Unix time.", true };
static const struct prom_family vmas_limit = { "vmas_limit", "The sysctl vm.max_map_count.",
					       false };

static const struct {
	struct prom_family family;
	const char *key;
} health_metrics[] = {
	{ { "events_total", "Events seen.", false }, "events" },
	{ { "lost_events_total", "Events lost; sizes and totals stay exact.", false },
	  "lost_events" },
	{ { "oom_kills_total", "Targets that the OOM killer has ended.", false }, "oom_kills" },
	{ { "resyncs_total", "Times that a map was read again.", false }, "resyncs" },
	{ { "unexplained_resident_bytes", "How far resident sizes are from the kernel's.", false },
	  "unexplained_rss_bytes" },
};

static const struct {
	struct prom_family family;
	const char *key;
} total_metrics[] = {
	{ { "real_bytes", "Resident memory of all targets, with each page counted once.", false },
	  "real_bytes" },
	{ { "peak_real_bytes", "The most that has been.", false }, "peak_real_bytes" },
};

static void take_meta(struct prom_state *state, struct row meta)
{
	free(state->version);
	free(state->kernel);
	state->version = xstrdup(row_text(meta, "version"));
	state->kernel = xstrdup(row_text(meta, "kernel"));
	state->realtime_ns = row_number(meta, "realtime_ns");
	state->max_map_count = row_number(meta, "max_map_count");
}

static void write_trace(const struct prom_state *state, struct prom_writer *writer,
			const struct occasion *occasion)
{
	prom_write(writer, &info,
		   PROM_LABELS({ "version", state->version }, { "kernel", state->kernel }), 1);
	prom_write(writer, &running, NULL, !occasion->final);
	if (state->realtime_ns) {
		prom_write(writer, &started, NULL, state->realtime_ns);
		prom_write(writer, &updated, NULL, state->realtime_ns + occasion->time_ns);
	}
	if (state->max_map_count)
		prom_write(writer, &vmas_limit, NULL, state->max_map_count);
}

static void print_prom(void *memory, const struct print_options *options,
		       const struct report *report, const struct occasion *occasion)
{
	struct prom_state *state = memory;
	struct prom_writer writer = { .out = options->out, .trace = options->trace };
	size_t limit = options->top ?: USUAL_LABEL_VALUES;

	TABLE_FOR_EACH_ROW(meta, report_table(report, &meta_table))
		take_meta(state, meta);
	TABLE_FOR_EACH_ROW(health, report_table(report, &health_table)) {
		write_trace(state, &writer, occasion);
		for (size_t i = 0; i < ARRAY_SIZE(health_metrics); i++)
			if (row_knows(health, health_metrics[i].key))
				prom_write(&writer, &health_metrics[i].family, NULL,
					   row_number(health, health_metrics[i].key));
		TABLE_FOR_EACH_ROW(total, report_table(report, &summary_total_table))
			for (size_t i = 0; i < ARRAY_SIZE(total_metrics); i++)
				if (row_knows(total, total_metrics[i].key))
					prom_write(&writer, &total_metrics[i].family, NULL,
						   row_number(total, total_metrics[i].key));
		prom_processes_write(&state->processes, &writer, report, limit, occasion->final);
		prom_io_write(&state->disks, &writer, report, limit);
		prom_pressure_write(&state->cgroups, &writer, report, limit);
	}
}

static void clear_prom(void *memory)
{
	struct prom_state *state = memory;

	prom_processes_clear(&state->processes);
	numbering_clear(&state->disks);
	numbering_clear(&state->cgroups);
	free(state->version);
	free(state->kernel);
}

const struct format prom_format = {
	.name = "prom",
	.content = CONTENT_TIMES,
	.state_size = sizeof(struct prom_state),
	.default_views = (const char *const[]){ "summary", "io", "latency", "pressure", NULL },
	.print = print_prom,
	.clear = clear_prom,
};
