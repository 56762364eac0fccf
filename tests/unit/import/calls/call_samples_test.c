/* Other people's traces and profiles, where they are at hand. The figures were added up apart from
 * vmbpf. */
#include "cli/sandbox.h"
#include "import/imported.h"

struct sample {
	const char *file;
	int64_t calls; /* the lines that end in "() {" or "();", less those that are folded */
	const char *function;
	int64_t count, self_ns, cum_ns;
};

static const struct sample samples[] = {
	{ "funcgraph_abstime.txt", 988, "vfs_read", 4, 10192, 631112300 },
	{ "funcgraph_default_taskswitch.txt", 86, "lock_hrtimer_base.isra.24", 2, 1324, 1739 },
	{ "funcgraph_kerneldoc_proc.txt", 5, "d_free", 1, 1111, 5151 },
	{ "funcgraph_kerneldoc_retval.txt", 7, "cpu_cgroup_can_attach", 1, 723, 2335 },
	{ "funcgraph_kerneldoc_tail.txt", 3, "kmem_cache_free", 1, 1239, 1757 },
	{ "funcgraph_noduration.txt", 13, "getname", 1, -1, -1 },
	{ "lisa_function_stats.json", 6735, "dequeue_task_fair", 3628, -1, 30697780 },
};

static char *with_crlf(const char *text)
{
	char *result = xcalloc(strlen(text) + 1, 2);

	for (char *out = result; *text; *out++ = *text++)
		if (*text == '\n')
			*out++ = '\r';
	return result;
}

static void assert_reads_right(const struct sample *sample, const char *text, size_t size)
{
	IMPORTED(trace) = import_bytes(text, size, "--preempt none");
	const struct table *totals = story_table(&trace->story, "calls", "call_totals");

	assert_int_equal(trace->status, 0);
	assert_false(trace->remarks.damaged);
	assert_int_equal(number_at(totals, 0, "count") + number_at(totals, 0, "invalid"),
			 sample->calls);
	assert_function(&trace->story, sample->function, sample->count, sample->self_ns,
			sample->cum_ns);
}

static void the_samples_read_right_also_with_crlf_or_cut(void **state)
{
	const char *directory = getenv("VMBPF_SAMPLES") ?: "../shared/samples";

	(void)state;
	if (access(directory, R_OK)) {
		print_message("%s is absent; set VMBPF_SAMPLES\n", directory);
		skip();
	}
	for (const struct sample *sample = samples; sample < samples + ARRAY_SIZE(samples);
	     sample++) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory, sample->file);
		AUTO_FREE char *text = sandbox_read(path, NULL);
		AUTO_FREE char *crlf = with_crlf(text);

		assert_reads_right(sample, text, strlen(text));
		assert_reads_right(sample, crlf, strlen(crlf));
		assert_reads_right(sample, text, strrchr(text, '}') - text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_samples_read_right_also_with_crlf_or_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
