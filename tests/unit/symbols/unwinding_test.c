/* Real programs without frame pointers, stopped at known places. */
#include "unit.h"

#include "base/cleanup.h"
#include "symbols/tracee.h"

#define FROM_MAIN "inner (calls_pie);outer (calls_pie);main (calls_pie);*;_start (calls_pie)"
#define STOPPED "syscall (libc.so.6);stop (calls_pie);"

static int set_up(void **state)
{
	*state = tracee_create();
	return 0;
}

static int tear_down(void **state)
{
	tracee_destroy(*state);
	return 0;
}

static const char *stack_of(void **state, const char *program, const char *scene,
			    const char *number)
{
	tracee_run(*state, program, scene, number);
	return tracee_stack(*state);
}

static void every_kind_of_build_gives_the_whole_stack(void **state)
{
	static const char *const programs[] = {
		"calls_pie",         "calls_fixed", "calls_static", "calls_exported",
		"calls_debug_frame", "split_pie",   "split_fixed",  "calls_frame_pointers",
	};

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		const char *name = programs[i];
		AUTO_FREE char *pattern = xasprintf(
			"syscall (*);stop (%s);inner (%s);outer (%s);main (%s);*;_start (%s)", name,
			name, name, name, name);

		assert_matches(stack_of(state, name, "plain", NULL), pattern);
	}
}

static void code_without_symbols_is_named_by_offset(void **state)
{
	assert_matches(
		stack_of(state, "calls_stripped", "plain", NULL),
		"syscall (libc.so.6);calls_stripped+0x*;calls_stripped+0x*;calls_stripped+0x*;"
		"calls_stripped+0x*;__libc_start_main (libc.so.6);calls_stripped+0x*[0-9a-f]");
}

static void the_same_names_have_one_id_across_processes_and_addresses(void **state)
{
	const char *first = stack_of(state, "calls_pie", "memset", "1");

	assert_ptr_equal(stack_of(state, "calls_pie", "memset", "100000"), first);
	assert_ptr_not_equal(stack_of(state, "calls_pie", "plain", NULL), first);
}

static void faults_in_string_routines_have_their_public_names(void **state)
{
	assert_matches(stack_of(state, "calls_pie", "memset", "65536"),
		       "memset (libc.so.6);" FROM_MAIN);
	assert_matches(stack_of(state, "calls_pie", "memcpy", "4"),
		       "memcpy (libc.so.6);" FROM_MAIN);
}

static void a_fault_in_the_vdso_unwinds(void **state)
{
	assert_matches(stack_of(state, "calls_pie", "vdso", NULL),
		       "*clock_getres (\\[vdso]);clock_getres (libc.so.6);" FROM_MAIN);
}

static void a_signal_handler_leads_to_the_interrupted_code(void **state)
{
	assert_matches(stack_of(state, "calls_pie", "signal", NULL),
		       STOPPED "handler (calls_pie);*;interrupted (calls_pie);" FROM_MAIN);
	assert_matches(stack_of(state, "calls_static", "signal", NULL),
		       "*;handler (calls_static);__*_rt* (*);syscall (calls_static);interrupted *");
}

static void a_handler_on_its_own_stack_is_truncated(void **state)
{
	assert_matches(stack_of(state, "calls_pie", "signal", "1"),
		       STOPPED "handler (calls_pie);*;syscall (libc.so.6);...");
}

static void a_thread_ends_cleanly(void **state)
{
	assert_matches(stack_of(state, "calls_pie", "thread", NULL),
		       STOPPED "worker (calls_pie);*libc.so.6*[!.]");
}

static size_t count_of(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static void deep_and_large_stacks_are_marked_truncated(void **state)
{
	const char *stack = stack_of(state, "calls_pie", "recurse", "100");

	assert_matches(stack, "*;recurse (calls_pie);" FROM_MAIN);
	assert_int_equal(count_of(stack, "recurse"), 101);
	stack = stack_of(state, "calls_pie", "recurse", "1000");
	assert_matches(stack, "*;recurse (calls_pie);...");
	assert_int_equal(count_of(stack, ";"), STACK_MAX_DEPTH);
	assert_matches(stack_of(state, "calls_pie", "large", NULL),
		       STOPPED "large_frame (calls_pie);...");
}

/* Through prologues, epilogues, the PLT, lazy binding, a realigned frame and the vdso. */
static void the_stack_is_whole_at_every_instruction(void **state)
{
	struct tracee *tracee = *state;
	size_t in_plt = 0, in_loader = 0, in_mmap = 0;

	tracee_run(tracee, "calls_pie", "tour", NULL);
	while (tracee_step(tracee)) {
		const char *stack = tracee_stack(tracee);

		assert_matches(stack, "*tour (calls_pie);" FROM_MAIN);
		in_plt += !strncmp(stack, "calls_pie+0x", strlen("calls_pie+0x"));
		in_loader += count_of(stack, "ld-linux");
		in_mmap +=
			!strncmp(stack, "mmap (", strlen("mmap (")) && strstr(stack, ";malloc (");
	}
	assert_true(in_plt && in_loader && in_mmap);
}

static void the_loader_ends_cleanly_before_main(void **state)
{
	tracee_start(*state, "calls_pie", "plain", NULL);
	for (int i = 0; i < 500; i++) {
		assert_matches(tracee_stack(*state), "*ld-linux*[!.]");
		assert_true(tracee_step(*state));
	}
}

static void cplusplus_is_demangled(void **state)
{
	assert_matches(stack_of(state, "templates", NULL, NULL),
		       "kill (libc.so.6);shop::Basket<long>::add (templates);main (templates);*");
}

static void generated_code_is_unwound_and_named_as_its_map_grows(void **state)
{
	static const char lines[] = "10000000 20 first\n10000000 20 LazyCompile:*second app.js:1\n";
	struct tracee *tracee = *state;

	assert_matches(stack_of(state, "calls_pie", "generated", NULL),
		       STOPPED "\\[jit]+0x1000000?;run_generated (calls_pie);" FROM_MAIN);

	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", tracee->pid);

	stacks_forget_process(tracee->stacks, tracee->pid);
	fixture_write(path, lines, strcspn(lines, "\n") + 1);

	const char *before = tracee_stack(tracee);

	fixture_write(path, lines, strlen(lines));

	const char *after = tracee_stack(tracee);

	unlink(path);
	assert_matches(before, STOPPED "first (\\[jit]);run_generated (calls_pie);" FROM_MAIN);
	assert_matches(after, STOPPED "LazyCompile:\\*second app.js:1 (\\[jit]);run_generated *");
	assert_ptr_equal(tracee_stack(tracee), after);
}

static void damaged_samples_do_no_harm(void **state)
{
	struct tracee *tracee = *state;
	const char *whole = stack_of(state, "calls_pie", "signal", NULL);
	const struct stack_image sample = tracee->sample;
	const uint64_t *words = (const uint64_t *)tracee->stack;
	uint64_t seed = 1;

	for (int round = 0; round < 3000; round++) {
		size_t count = 1 + random_below(&seed, sample.size / sizeof(*words));
		AUTO_FREE uint64_t *copy = xcalloc(count, sizeof(*copy));

		/* Words moved about are likelier to be followed than random ones. */
		memcpy(copy, words, count * sizeof(*copy));
		for (size_t i = random_below(&seed, count); i--;)
			copy[random_below(&seed, count)] = words[random_below(&seed, count)];
		tracee->sample = sample;
		tracee->sample.bytes = (const uint8_t *)copy;
		tracee->sample.size = count * sizeof(*copy);
		tracee->sample.registers[random_below(&seed, STACK_REGISTERS)] = hash_u64(seed);
		tracee->sample.ip += round % 2 * random_below(&seed, 64 * KIB);
		assert_matches(tracee_stack(tracee), round % 2 ? "*" : "syscall (libc.so.6)*");
	}
	tracee->sample = sample;
	assert_ptr_equal(tracee_stack(tracee), whole);
	tracee->sample.size = 0;
	assert_matches(tracee_stack(tracee), "syscall (libc.so.6)*;...");
	tracee->sample.ip = 0;
	assert_string_equal(tracee_stack(tracee), "");
}

/* Each address of anonymous code is a new stack, which also takes the cache through evictions. */
static void ids_run_out_but_known_stacks_keep_theirs(void **state)
{
	struct tracee *tracee = *state;
	const char *first = stack_of(state, "calls_pie", "plain", NULL);
	const struct stack_image sample = tracee->sample;

	ARRAY_PUSH(&tracee->vmas,
		   (struct vma_info){ .end = MIB, .flags = VMA_EXEC, .name = xstrdup("") });
	tracee->sample.size = 0;
	for (tracee->sample.ip = 1; *tracee_stack(tracee);)
		tracee->sample.ip++;
	assert_int_equal(tracee->texts.count, STACK_MAX_ID);
	tracee->sample = sample;
	assert_ptr_equal(tracee_stack(tracee), first);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_kind_of_build_gives_the_whole_stack),
		TEST(code_without_symbols_is_named_by_offset),
		TEST(the_same_names_have_one_id_across_processes_and_addresses),
		TEST(faults_in_string_routines_have_their_public_names),
		TEST(a_fault_in_the_vdso_unwinds),
		TEST(a_signal_handler_leads_to_the_interrupted_code),
		TEST(a_handler_on_its_own_stack_is_truncated),
		TEST(a_thread_ends_cleanly),
		TEST(deep_and_large_stacks_are_marked_truncated),
		TEST(the_stack_is_whole_at_every_instruction),
		TEST(the_loader_ends_cleanly_before_main),
		TEST(cplusplus_is_demangled),
		TEST(generated_code_is_unwound_and_named_as_its_map_grows),
		TEST(damaged_samples_do_no_harm),
		TEST(ids_run_out_but_known_stacks_keep_theirs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
