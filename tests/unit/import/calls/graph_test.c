#include "import/imported.h"

/* Each is outer(10 us) holding inner(4 us). */
static const char *const layouts[] = {
	" 3)               |  outer() {\n"
	" 3)   4.000 us    |    inner();\n"
	" 3) + 10.000 us   |  }\n",

	"# tracer: function_graph\n#\n"
	"  52.000001 |   3)  kworker/u-8-2 |               |  outer(a=0x1, f=(nil)) { /* "
	"<-up+0x1/0x2 */\n"
	"  52.000002 |   3)  kworker/u-8-2 | ! 4.000 us    |    inner(flags=A|B); /* ret=0x0 */\n"
	"  52.000009 |   3)  kworker/u-8-2 | @ 10.00 us    |  } /* outer ret=0x1 */\n"
	" (Overruns: 0)\n",

	"              |  outer [ext4]() {\n"
	"# 4.000 us    |    inner [ext4](); /* = -22 */\n"
	"$ 10 us       |  } /* outer [ext4] = -22 */\n",

	" 7 a|b) {-9  |  d.h1. |             |  outer() {\n"
	" 7 a|b) {-9  |  ..... | * 4.000 us  |    inner();\n"
	" 7 a|b) {-9  |  ..... |   10.000 us |  } /* outer() */\n",

	"  0 us |   1)  bash-15  |  d... |           |  outer() {\n"
	"  3 us |   1)  bash-15  |  d... |  4.000 us |    inner();\n"
	" 11 us |   1)  bash-15  |  d... | 10.000 us |  } /* = 0x0 */\n",

	"cpus=2\n"
	"  my task-[1]-77 [001]  9.000001: funcgraph_entry:                   |  outer() {\n"
	"  my task-[1]-77 [001]  9.000002: sched_waking: comm=x pid=3\n"
	"  my task-[1]-77 [000] d..1. 9.000003: funcgraph_entry:   4.000 us   |    inner();\n"
	"  my task-[1]-77 [000]  9.000004: funcgraph_exit:       + 10.000 us  |  }\n",

	"0) | outer() {\n0) 4 us | inner();\n0) 10 us | }",
	"0)\xc2\xa0|\xc2\xa0outer() {\n0) 4\xc2\xa0us | \xc2\xa0 inner();\n0) 10 us | }",
	"> >  0) | outer() {\n> >\n> >  0) 4 us |   inner();\n> >  0) 10 us | }\n",
	"0)\t|  outer() {\n0) 4 us\t|\tinner();\n0) 10 us\t|  }\n",
	"\xef\xbb\xbf$ cat\r\n0) | outer() {\r\n\r\n0) 4 us |   inner();\r\n0) 10 us | } /* out",
};

static void every_layout_reads_alike(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		IMPORTED(trace) = import_text(layouts[i], "");

		(void)state;
		assert_int_equal(trace->status, 0);
		assert_false(trace->remarks.damaged);
		assert_int_equal(trace->remarks.count, i == ARRAY_SIZE(layouts) - 1);
		assert_function(&trace->story, "outer", 1, 6000, 10000);
		assert_tree(&trace->story, "outer:1, inner:1");
		assert_int_equal(
			table_row_count(story_table(&trace->story, "calls", "function_tags")), 0);
	}
}

static void a_cut_anywhere_is_no_damage(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		for (size_t size = strstr(layouts[i], "inner") - layouts[i]; layouts[i][size];
		     size++) {
			IMPORTED(trace) = import_bytes(layouts[i], size, "");
			int64_t cum_ns = function_figure(&trace->story, "outer", "cum_ns");

			(void)state;
			assert_false(trace->remarks.damaged);
			assert_true(cum_ns == -1 || cum_ns == 10000);
		}
	}
}

static void mangled_text_is_read_safely(void **state)
{
	static const char bytes[] = " |(){};/*=-[]:#.09u\n\t";
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 1000; round++) {
		AUTO_FREE char *text = xstrdup(layouts[round % ARRAY_SIZE(layouts)]);
		size_t size = strlen(text);

		for (int i = 0; i < 4; i++)
			text[random_below(&seed, size)] = bytes[random_below(&seed, sizeof(bytes))];

		IMPORTED(trace) = import_bytes(text, size, "");

		assert_in_range(
			column_sum(story_table(&trace->story, "calls", "functions"), "count"), 0,
			2);
	}
}

static void without_durations_calls_are_counted(void **state)
{
	IMPORTED(bare) = import_text("f.isra.0() {\n  g();\n  g();\n}\n", "");
	IMPORTED(dated) =
		import_text("5.000010 | 0) f() {\n5.000020 | 0)   g();\n5.000050 | 0) }\n", "");

	(void)state;
	assert_function(&bare->story, "f.isra.0", 1, -1, -1);
	assert_function(&bare->story, "g", 2, -1, -1);
	assert_function(&dated->story, "f", 1, 40000, 40000);
	assert_function(&dated->story, "g", 1, -1, -1);
}

static void banners_keep_a_stack_for_each_task(void **state)
{
	/* The first task has moved to CPU 1 before CPU 0's banner names it. */
	static const char text[] = " 0)        | sleep() {\n"
				   " 1)        | idle() {\n"
				   " -----------------------\n"
				   " 1)  <idle>-0  =>  a-b-10 \n"
				   " -----------------------\n\n"
				   " 1)  50 us | } /* sleep */\n"
				   " 0)  a-b-10  =>  <idle>-0\n"
				   " 0)   1 us | tick();\n"
				   " 1)  a-b-10  =>  <idle>-0\n"
				   " 1)  70 us | }\n";
	IMPORTED(trace) = import_text(text, "");
	IMPORTED(by_tid) = import_text(text, "--tid 10");
	IMPORTED(by_name) = import_text(text, "--comm a-b");

	(void)state;
	assert_tree(&trace->story, "idle:1,sleep:1,tick:1");
	assert_int_equal(trace->remarks.count, 0);
	assert_tree(&by_tid->story, "sleep:1");
	assert_tree(&by_name->story, "sleep:1");
}

static void a_loss_voids_the_calls_open_on_its_cpu(void **state)
{
	IMPORTED(trace) = import_text("0) | a() {\n1) | b() {\nCPU:0 [LOST 25 EVENTS]\n"
				      "0) 5 us | }\n1) 6 us | }\n",
				      "");

	(void)state;
	assert_tree(&trace->story, "b:1,a:0");
	assert_non_null(strstr(trace->remarks.lines[0].message, "lost 25 events"));

	const struct table *health = story_table(&trace->story, "health", "health");

	assert_int_equal(number_at(health, 0, "lost_events"), 25);
	assert_true(has_note(health, "buffer_size_kb"));
	assert_false(has_note(health, "--buffer") || has_note(health, "still right"));
}

static void a_broken_line_inside_is_damage(void **state)
{
	IMPORTED(trace) = import_text("0) 1 us | a();\n0) 1 us | b(\n0) 1 us | c();\n", "");

	(void)state;
	assert_true(trace->remarks.damaged);
	assert_non_null(strstr(trace->remarks.lines[0].message, "line 2 is left out"));
	assert_tree(&trace->story, "a:1,c:1");
}

static struct imported *import_nest(int depth)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (int i = 0; i < depth; i++)
		fprintf(stream, "0) | f%d() {\n", i);
	for (int i = 0; i < depth; i++)
		fprintf(stream, "0) %d us | }\n", i + 1);
	fclose(stream);
	return import_text(text, "");
}

static void nesting_past_the_limit_is_refused(void **state)
{
	IMPORTED(deepest) = import_nest(CALL_MAX_DEPTH);
	IMPORTED(deeper) = import_nest(CALL_MAX_DEPTH + 1);

	(void)state;
	assert_function(&deepest->story, "f0", 1, 1000, CALL_MAX_DEPTH * 1000);
	assert_int_equal(deeper->status, -1);
	assert_non_null(strstr(deeper->error.message, "line 4097: calls nest more than 4096 deep"));
}

static void source_code_is_no_trace(void **state)
{
	IMPORTED(code) = import_text("#include <x.h>\nint main() {\n  f(a | b);\n  g();\n}\n", "");

	(void)state;
	assert_int_equal(code->status, -1);
	assert_non_null(strstr(code->error.message, "nor function_graph text"));
}

static struct imported *import_with_symbols(const char *symbols)
{
	AUTO_FCLOSE FILE *file = tmpfile();
	AUTO_FREE char *option = xasprintf("--kallsyms /proc/self/fd/%d", fileno(file));

	fputs(symbols, file);
	fflush(file);
	return import_text("0)       | 0xffff0010() {\n"
			   "0)  1 us |   ffff00ff();\n"
			   "0)  2 us |   0xffff0100();\n"
			   "0)  3 us |   0x10();\n"
			   "0)  4 us |   add();\n"
			   "0) 20 us | } /* first */\n",
			   option);
}

static void an_endless_file_is_no_symbol_table(void **state)
{
	IMPORTED(trace) = import_text("0) 1 us | 0xffff0010();\n", "--kallsyms /dev/zero");

	(void)state;
	assert_int_equal(trace->status, -1);
	assert_non_null(strstr(trace->error.message, "has no symbols"));
}

static void an_address_belongs_to_the_symbol_at_or_below_it(void **state)
{
	IMPORTED(trace) = import_with_symbols("ffff0100 t last\t[mod]\r\n00000000 A absolute\r\n"
					      "ffff0010 T first\r\nffff0010 T alias\r\n"
					      "ffff0020 T second\r\n");
	IMPORTED(hidden) = import_with_symbols("0000000000000000 T first\n");
	IMPORTED(other) = import_with_symbols("hello\n");

	(void)state;
	assert_tree(&trace->story, "first:1, add:1, 0x10:1, last:1, second:1");
	assert_string_equal(text_at(story_table(&trace->story, "calls", "functions"), 3, "module"),
			    "mod");
	assert_non_null(strstr(hidden->error.message, "as root"));
	assert_non_null(strstr(other->error.message, "has no symbols"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_layout_reads_alike),
		cmocka_unit_test(a_cut_anywhere_is_no_damage),
		cmocka_unit_test(mangled_text_is_read_safely),
		cmocka_unit_test(without_durations_calls_are_counted),
		cmocka_unit_test(banners_keep_a_stack_for_each_task),
		cmocka_unit_test(a_loss_voids_the_calls_open_on_its_cpu),
		cmocka_unit_test(a_broken_line_inside_is_damage),
		cmocka_unit_test(nesting_past_the_limit_is_refused),
		cmocka_unit_test(source_code_is_no_trace),
		cmocka_unit_test(an_endless_file_is_no_symbol_table),
		cmocka_unit_test(an_address_belongs_to_the_symbol_at_or_below_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
