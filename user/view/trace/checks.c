#include "view/trace/checks.h"

#include "model/counters.h"
#include "model/io/state.h"
#include "view/common/totals.h"

/* Requests under way, rounding and the work of an exec keep two honest counts a little apart. */
#define TOLERATED_PART 20
#define TOLERATED_BYTES MIB
#define TOLERATED_FAULTS 256
#define TOLERATED_FAULTS_EACH_PROCESS 64
#define TOLERATED_UNTIMED 16

static const struct column columns[] = {
	{ "check", NULL, COLUMN_TEXT },         { "unit", NULL, COLUMN_TEXT },
	{ "expected", NULL, COLUMN_COUNT },     { "seen", NULL, COLUMN_COUNT },
	{ "unattributed", NULL, COLUMN_COUNT }, { "agrees", NULL, COLUMN_BOOL },
};

static const struct table_schema schema = { "checks", NULL, TABLE_COLUMNS(columns),
					    TABLE_NOT_IN_TEXT };

struct check {
	const char *name;
	bool applies, in_bytes;
	uint64_t expected, seen, tolerance;
	const char *subject, *meaning;
};

struct checker {
	const struct scene *scene;
	struct table *table, *health;
	uint64_t failed;
};

static struct unit_text amount(const struct check *check, uint64_t value)
{
	return check->in_bytes ? units_bytes(value) : units_count(value);
}

static void run(struct checker *checker, struct check check)
{
	uint64_t missing = saturating_subtract(check.expected, check.seen);
	bool agrees = missing <= MAX(check.tolerance, check.expected / TOLERATED_PART);

	if (!check.applies)
		return;
	TABLE_ROW(checker->table, cell_text(check.name),
		  cell_text(check.in_bytes ? "bytes" : "count"), cell_uint(check.expected),
		  cell_uint(check.seen), cell_uint(missing), cell_uint(agrees));
	checker->failed += !agrees;
	if (!agrees)
		table_add_note(checker->health, "Unattributed: %s of the %s %s; %s.",
			       amount(&check, missing).text, amount(&check, check.expected).text,
			       check.subject, check.meaning);
}

static struct check of_counter(const struct scene *scene, const char *name, enum counter counter,
			       enum source source, uint64_t seen, const char *subject,
			       const char *meaning)
{
	bool known = scene->trace->known_counters & 1U << counter;

	return (struct check){ name,    known && !trace_unavailable(scene->trace, source),
			       true,    scene->activity->counters[counter],
			       seen,    TOLERATED_BYTES,
			       subject, meaning };
}

static void check_io(struct checker *checker)
{
	const struct scene *scene = checker->scene;
	const struct io_model *io = model_io(scene->context->model);
	const struct io_usage *total = &io->total;
	const char *elsewhere =
		"they went to a network or FUSE filesystem, or by a way that vmbpf does not follow";
	const char *unseen = "they were made by calls that vmbpf does not follow";

	if (io->filters_operations || io->filter->comm)
		return;
	run(checker, of_counter(scene, "disk_read", COUNTER_DISK_READ, SOURCE_BLOCK,
				total->block_bytes[BLOCK_READ],
				"that the kernel read from storage for the targets", elsewhere));
	run(checker,
	    of_counter(scene, "disk_write", COUNTER_DISK_WRITE, SOURCE_BLOCK,
		       scene->activity->counters[COUNTER_DIRTIED] + total->direct_write_bytes,
		       "that the targets wrote for storage", elsewhere));
	run(checker,
	    of_counter(scene, "cgroup_read", COUNTER_CGROUP_READ, SOURCE_BLOCK,
		       total->block_bytes[BLOCK_READ], "that the cgroup's io.stat has as read",
		       "no target was seen to ask for them"));
	run(checker,
	    of_counter(scene, "cgroup_write", COUNTER_CGROUP_WRITE, SOURCE_BLOCK,
		       total->block_bytes[BLOCK_WRITE], "that the cgroup's io.stat has as written",
		       "they may have been dirtied before the trace"));
	run(checker,
	    of_counter(scene, "call_read", COUNTER_CALL_READ, SOURCE_FILES,
		       io_usage_read_bytes(total), "that the targets' calls read", unseen));
	run(checker,
	    of_counter(scene, "call_write", COUNTER_CALL_WRITE, SOURCE_FILES,
		       io_usage_write_bytes(total), "that the targets' calls wrote", unseen));
	run(checker,
	    (struct check){ "timed_requests", !trace_unavailable(scene->trace, SOURCE_BLOCK), false,
			    io_usage_requests(total), total->timed_requests, TOLERATED_UNTIMED,
			    "block requests",
			    "their ends were not seen, so they have no latency" });
}

static void check_memory(struct checker *checker)
{
	const struct scene *scene = checker->scene;
	const struct series *series = model_series(scene->context->model);
	struct fault_counts faults = totals_faults(scene);

	run(checker,
	    (struct check){ "peak_rss", scene->activity->high_water_bytes, true,
			    scene->activity->high_water_bytes, series->peaks[PEAK_RSS].value,
			    counters_slack_bytes(scene->trace), "that the kernel marked as a peak",
			    "the peak is the kernel's, but no stack is known for that part" });
	run(checker,
	    (struct check){
		    "faults", scene->has_faults && !scene->trace->start.light, false,
		    faults.minor + faults.major, scene->activity->seen_faults,
		    TOLERATED_FAULTS + TOLERATED_FAULTS_EACH_PROCESS * scene->processes->joined,
		    "faults that the kernel counted",
		    "they had no events, as when the kernel pins pages, so they have no stack" });
}

/* Threads cannot have waited for longer than they have lived. */
static void check_fault_time(struct checker *checker)
{
	const struct scene *scene = checker->scene;
	uint64_t fault_ns = totals_fault_ns(scene);
	uint64_t most_ns = totals_period_ns(scene) * scene->activity->faulting_threads;

	if (!fault_ns)
		return;
	TABLE_ROW(checker->table, cell_text("fault_time"), cell_text("ns"), cell_uint(most_ns),
		  cell_uint(fault_ns), cell_null(), cell_uint(fault_ns <= most_ns));
	checker->failed += fault_ns > most_ns;
	if (fault_ns > most_ns)
		table_add_note(checker->health,
			       "The %s in faults is too high: the threads ran for at most %s.",
			       units_duration(fault_ns).text, units_duration(most_ns).text);
}

uint64_t checks_add(const struct scene *scene, struct table *health)
{
	struct checker checker = { scene, report_add_table(scene->report, &schema), health, 0 };

	if (!scene->trace->known_counters && !scene->activity->high_water_bytes)
		return 0;
	check_memory(&checker);
	check_io(&checker);
	check_fault_time(&checker);
	return checker.failed;
}
