/* Files that vanish, change, lie or are not files at all. */
#include "unit.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/target_file.h"
#include "symbols/jit/perf_map.h"
#include "symbols/modules.h"
#include "symbols/tracee.h"

#define NAMED "*;stop (app);inner (app);outer (app);main (app);*;_start (app)"
#define UNNAMED "syscall (libc.so.6);app+0x*"
#define AUTO_TRACEE CLEANUP(cleanup_tracee)

static void cleanup_tracee(struct tracee **tracee)
{
	tracee_destroy(*tracee);
}

static void require_root(const char *reason)
{
	if (!geteuid())
		return;
	print_message("%s needs root\n", reason);
	skip();
}

/* Runs a copy of a fixture as "app" in the scratch directory. */
static struct tracee *run_copy(void **state, const char *fixture)
{
	AUTO_FREE char *path = scratch_path(state, "app");
	struct tracee *tracee = tracee_create();

	fixture_copy(fixture, path);
	tracee_run(tracee, path, "plain", NULL);
	return tracee;
}

static void a_noted_file_outlives_its_name_and_its_process(void **state)
{
	AUTO_FREE char *path = scratch_path(state, "app");
	AUTO_TRACEE struct tracee *tracee = run_copy(state, "calls_pie");

	tracee_note_mappings(tracee);
	tracee_kill(tracee);
	unlink(path);
	assert_matches(tracee_stack(tracee), NAMED);
	/* As for a child that forked and exited before it was seen. */
	stacks_forget_process(tracee->stacks, tracee->sample.pid);
	assert_matches(tracee_stack(tracee), NAMED);
}

static void a_forked_child_has_its_parents_files_without_opening_them(void **state)
{
	AUTO_FREE char *path = scratch_path(state, "app");
	AUTO_TRACEE struct tracee *tracee = run_copy(state, "calls_pie");
	AUTO_CLOSE int openings = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	uint32_t parent = tracee->sample.pid, child = INT32_MAX;
	struct inotify_event opening;

	tracee_note_mappings(tracee);
	assert_return_code(inotify_add_watch(openings, path, IN_OPEN), 0);
	ARRAY_FOR_EACH(vma, &tracee->vmas)
		if ((vma->flags & VMA_EXEC) && (vma->flags & VMA_FILE))
			stacks_note_inherited_mapping(tracee->stacks, child, parent, vma);
	assert_int_equal(read(openings, &opening, sizeof(opening)), -1);

	stacks_forget_process(tracee->stacks, parent);
	tracee->sample.pid = child;
	assert_matches(tracee_stack(tracee), NAMED);
}

static void a_file_replaced_before_it_is_seen_is_read_through_the_process(void **state)
{
	require_root("/proc/PID/map_files");

	AUTO_FREE char *path = scratch_path(state, "app");
	AUTO_TRACEE struct tracee *tracee = run_copy(state, "calls_pie");

	unlink(path);
	fixture_copy("templates", path);
	tracee_note_mappings(tracee);
	assert_matches(tracee_stack(tracee), NAMED);
}

static void after_exit_the_path_serves_only_if_it_is_the_same_file(void **state)
{
	AUTO_FREE char *path = scratch_path(state, "app");
	AUTO_FREE char *moved = scratch_path(state, "moved");
	AUTO_TRACEE struct tracee *tracee = run_copy(state, "calls_pie");

	tracee_kill(tracee);
	rename(path, moved);
	fixture_copy("calls_pie", path);
	assert_matches(tracee_stack(tracee), UNNAMED ";...");
	rename(moved, path);
	stacks_forget_process(tracee->stacks, tracee->sample.pid);
	assert_matches(tracee_stack(tracee), NAMED);
}

static void a_file_rewritten_in_place_is_read_afresh(void **state)
{
	AUTO_FREE char *path = scratch_path(state, "app");
	AUTO_TRACEE struct tracee *tracee = run_copy(state, "calls_stripped");

	assert_matches(tracee_stack(tracee), UNNAMED);
	tracee_kill(tracee);
	fixture_copy("calls_pie", path);
	tracee_run(tracee, path, "plain", NULL);
	assert_matches(tracee_stack(tracee), NAMED);
}

static void a_debug_file_must_be_of_the_same_build(void **state)
{
	/* The first is matched by build id, and the second by checksum. */
	static const char *const builds[][2] = {
		{ "split_pie", "split_pie.debug" },
		{ "split_fixed", "split_fixed.debug" },
	};
	AUTO_FREE char *directory = scratch_path(state, ".debug");

	mkdir(directory, 0700);
	for (int i = 0; i < 4; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory, builds[i / 2][1]);

		fixture_copy(builds[i % 2][1], path);

		AUTO_TRACEE struct tracee *tracee = run_copy(state, builds[i / 2][0]);

		assert_matches(tracee_stack(tracee), i / 2 == i % 2 ? NAMED : UNNAMED);
	}
}

static void only_ordinary_files_are_opened(void **state)
{
	AUTO_FREE char *fifo = scratch_path(state, "fifo");
	AUTO_FREE char *link = scratch_path(state, "link");
	const char *const refused[] = { fifo, link, *state };
	struct stat status;

	assert_return_code(mkfifo(fifo, 0600), 0);
	assert_return_code(symlink(fifo, link), 0);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		assert_int_equal(target_file_open(OWN_ROOT, refused[i]), -1);
		assert_int_equal(target_file_open(getpid(), refused[i]), -1);
	}
	stat(fifo, &status);

	struct vma_info vma = { .flags = VMA_FILE, .inode = status.st_ino, .name = fifo };

	assert_int_equal(target_file_open_mapped(getpid(), &vma), -1);
}

/* Runs as process 1 of a new PID namespace, with @root as its root. It waits to be killed. */
static int wait_in_root(void *root)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (chroot(root) || symlink("/tmp/real.map", "/tmp/perf-1.map"))
		return 1;
	return pause();
}

static void place_debug_file(const char *root, const struct build_id *id)
{
	char hex[2 * sizeof(id->bytes) + 1] = "";

	for (size_t i = 0; i < id->size; i++)
		sprintf(hex + 2 * i, "%02x", id->bytes[i]);

	AUTO_FREE char *path =
		xasprintf("%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, hex, hex + 2);

	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	fixture_copy("split_pie.debug", path);
}

static void a_container_supplies_its_own_debug_files_and_perf_map(void **state)
{
	require_root("a PID namespace");

	static char stack[256 * KIB] __attribute__((aligned(16)));
	AUTO_FREE char *tmp = scratch_path(state, "tmp");
	AUTO_FREE char *map_path = scratch_path(state, "tmp/real.map");
	AUTO_FREE char *link = scratch_path(state, "tmp/perf-1.map");
	AUTO_FREE char *program = fixture_path("split_pie");
	struct elf_file *elf = elf_file_open(target_file_open(OWN_ROOT, program));
	struct build_id id = elf_file_build_id(elf);
	struct stat status;
	uint64_t searched = 0;

	mkdir(tmp, 0700);
	fixture_write(map_path, "10 10 inside\n", strlen("10 10 inside\n"));
	place_debug_file(*state, &id);

	pid_t pid = clone(wait_in_root, stack + sizeof(stack), CLONE_NEWPID | SIGCHLD, *state);

	assert_return_code(pid, 0);
	while (lstat(link, &status) && !waitpid(pid, NULL, WNOHANG))
		usleep(1000);

	struct elf_file *debug = debug_file_open(elf, "/app", pid);
	struct perf_map *map = perf_map_create(pid);

	perf_map_refresh(map);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);

	AUTO_FREE char *name = perf_map_find(map, 0x10, &searched);

	assert_non_null(name);
	assert_string_equal(name, "inside");
	assert_non_null(debug);
	assert_null(debug_file_open(elf, "/app", OWN_ROOT));
	perf_map_destroy(map);
	elf_file_close(debug);
	elf_file_close(elf);
}

static size_t count_descriptors(void)
{
	AUTO_CLOSEDIR DIR *directory = opendir("/proc/self/fd");
	size_t count = 0;

	while (readdir(directory))
		count++;
	return count;
}

/* Each link to the program counts as another module. */
static void descriptors_are_bounded_and_evicted_files_come_back(void **state)
{
	AUTO_FREE char *path = scratch_path(state, "app");
	size_t before = count_descriptors();
	struct tracee *tracee = run_copy(state, "calls_pie");

	tracee_note_mappings(tracee);

	struct vma_info *program = tracee->vmas.items;
	uint32_t pid = tracee->sample.pid;

	while (!(program->flags & VMA_EXEC))
		program++;

	const char *name = program->name;

	for (int i = 0; i < 3 * MODULES_MAX_OPEN; i++) {
		AUTO_FREE char *alias = xasprintf("%s%d", path, i);

		assert_return_code(link(path, alias), 0);
		program->name = alias;
		tracee->sample.pid = INT32_MAX - i;
		assert_matches(tracee_stack(tracee), "*;main (app[0-9]*");
		program->name = name;
	}
	assert_in_range(count_descriptors() - before, 1, MODULES_MAX_OPEN + 2 * MODULES_MAX_PARSED);
	tracee->sample.pid = pid;
	assert_matches(tracee_stack(tracee), NAMED);
	tracee_destroy(tracee);
	assert_int_equal(count_descriptors(), before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_noted_file_outlives_its_name_and_its_process),
		SCRATCH_TEST(a_forked_child_has_its_parents_files_without_opening_them),
		SCRATCH_TEST(a_file_replaced_before_it_is_seen_is_read_through_the_process),
		SCRATCH_TEST(after_exit_the_path_serves_only_if_it_is_the_same_file),
		SCRATCH_TEST(a_file_rewritten_in_place_is_read_afresh),
		SCRATCH_TEST(a_debug_file_must_be_of_the_same_build),
		SCRATCH_TEST(only_ordinary_files_are_opened),
		SCRATCH_TEST(a_container_supplies_its_own_debug_files_and_perf_map),
		SCRATCH_TEST(descriptors_are_bounded_and_evicted_files_come_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
